package claude

import (
	"bytes"
	"fmt"

	"golang.org/x/sys/unix"

	"swarph/internal/file"
)

const (
	// transcriptWindow is how far back from its end a transcript is read.
	transcriptWindow = 256 << 20
	// blockSize is how much is read at a time.
	blockSize = 32 << 10
	// longLine is the most of a line that is held whole. One entry can hold tens of
	// megabytes of a tool's output or of images.
	longLine = 1 << 20
)

// readBackward calls visit with each line of a transcript, newest first, until visit
// returns false. A long line is abridged, so that memory does not grow with it. whole
// reports that no line was left unread for lying outside transcriptWindow.
func readBackward(path string, visit func(line []byte) bool) (whole bool, err error) {
	f, err := file.Open(path, unix.O_RDONLY)
	if err != nil {
		return false, err
	}
	defer f.Close()

	buffer := make([]byte, min(blockSize, f.Size))
	oldest := max(f.Size-transcriptWindow, 0)
	lineEnd := f.Size
	for blockEnd := f.Size; blockEnd > oldest; {
		blockStart := max(blockEnd-blockSize, oldest)
		block, err := f.ReadAt(buffer[:blockEnd-blockStart], blockStart)
		if err != nil {
			return false, err
		}
		for lineEnd > 0 {
			newline := bytes.LastIndexByte(block, '\n')
			if newline < 0 && blockStart > 0 {
				break // The line starts in an earlier block.
			}
			lineStart := blockStart + int64(newline) + 1
			line := block[newline+1:]
			if lineEnd > blockEnd {
				line, err = readLine(f, lineStart, lineEnd)
			}
			if err != nil {
				return false, fmt.Errorf("%s: %w", path, err)
			}
			if len(line) > 0 && !visit(line) {
				return true, nil
			}
			block, lineEnd = block[:max(newline, 0)], lineStart-1
		}
		blockEnd = blockStart
	}
	return oldest == 0, nil
}

// readLine reads the bytes between two offsets, and abridges them if they are many.
func readLine(f file.Plain, start, end int64) ([]byte, error) {
	if end-start <= longLine {
		return f.ReadAt(make([]byte, end-start), start)
	}
	var a abridger
	buffer := make([]byte, blockSize)
	for ; start < end; start += blockSize {
		block, err := f.ReadAt(buffer[:min(blockSize, end-start)], start)
		if err != nil {
			return nil, err
		}
		a.write(block)
		if len(a.kept) > abridgedLimit {
			const tooMuch = "one entry is over the limit of %d MB even without its long texts and lists"
			return nil, fmt.Errorf(tooMuch, abridgedLimit>>20)
		}
	}
	return a.kept, nil
}
