// Command dist builds the release archives and their checksums into a directory.
// Run it from the root of the source. With one version of Go, the same source
// gives the same bytes anywhere.
package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// contents maps a path in the archive to the file's bytes.
type contents map[string][]byte

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: dist DIRECTORY")
	}
	if err := release(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func release(out string) error {
	scratch, err := os.MkdirTemp("", "swarph-dist")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	binary := filepath.Join(scratch, "swarph")
	if _, err := run(nil, "scripts/build.sh", binary); err != nil {
		return err
	}
	version, versionErr := run(nil, binary, "--version")
	files, filesErr := sharedFiles()
	if err := errors.Join(versionErr, filesErr, os.MkdirAll(out, 0o777)); err != nil {
		return err
	}

	var sums bytes.Buffer
	for _, platform := range [][2]string{{"darwin", "amd64"}, {"darwin", "arm64"}, {"linux", "amd64"}, {"linux", "arm64"}} {
		if _, err := run([]string{"GOOS=" + platform[0], "GOARCH=" + platform[1], "GOAMD64=v1", "GOARM64=v8.0"}, "scripts/build.sh", binary); err != nil {
			return err
		}
		if files["swarph"], err = os.ReadFile(binary); err != nil {
			return err
		}
		name := fmt.Sprintf("swarph_%s_%s_%s", strings.TrimPrefix(version, "swarph version "), platform[0], platform[1])
		archive, err := pack(name, files)
		if err := errors.Join(err, os.WriteFile(filepath.Join(out, name+".tar.gz"), archive, 0o666)); err != nil {
			return err
		}
		fmt.Fprintf(&sums, "%x  %s.tar.gz\n", sha256.Sum256(archive), name)
	}
	fmt.Print(&sums)
	return os.WriteFile(filepath.Join(out, "SHA256SUMS"), sums.Bytes(), 0o666)
}

func run(env []string, program string, args ...string) (string, error) {
	cmd := exec.Command(program, args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), env...), os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w", program, err)
	}
	return strings.TrimSpace(string(out)), nil
}

// sharedFiles is all but the binary: the docs, urfave/cli's completion scripts,
// and the licence of each module that is linked in.
func sharedFiles() (contents, error) {
	modules, err := run(nil, "go", "list", "-deps", "-tags", "urfave_cli_no_docs", "-f", "{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}", "./cmd/swarph")
	files := contents{}
	add := func(name, from string) {
		text, readErr := os.ReadFile(from)
		files[name], err = text, errors.Join(err, readErr)
	}
	docs, _ := filepath.Glob("docs/*")
	for _, path := range append(docs, "README.md", "install.sh") {
		add(path, path)
	}
	for line := range strings.Lines(modules) {
		module, dir, _ := strings.Cut(strings.TrimSpace(line), " ")
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if name := entry.Name(); strings.HasPrefix(name, "LICENSE") || name == "NOTICE" {
				add("third-party/"+module+"/"+name, filepath.Join(dir, name))
			}
		}
		if module == "github.com/urfave/cli/v2" {
			// The bash script completes the program that it is named after.
			add("completions/bash/swarph", dir+"/autocomplete/bash_autocomplete")
			add("completions/zsh/_swarph", dir+"/autocomplete/zsh_autocomplete")
		}
	}
	files["completions/zsh/_swarph"] = bytes.ReplaceAll(files["completions/zsh/_swarph"], []byte("$PROG"), []byte("swarph"))
	return files, err
}

// pack leaves out all that differs between machines: order, owners and times.
func pack(top string, files contents) ([]byte, error) {
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	archive := tar.NewWriter(zipper)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		header := tar.Header{Name: top + "/" + name, Mode: 0o644, Size: int64(len(files[name])), ModTime: time.Unix(1e9, 0)}
		if name == "swarph" || name == "install.sh" {
			header.Mode = 0o755
		}
		if err := archive.WriteHeader(&header); err != nil {
			return nil, err
		}
		if _, err := archive.Write(files[name]); err != nil {
			return nil, err
		}
	}
	err := errors.Join(archive.Close(), zipper.Close())
	return packed.Bytes(), err
}
