// Command floor is the least a Go hook could do: it touches one file.
package main

import (
	"os"
	"time"
)

func main() {
	now := time.Now()
	if os.Chtimes(os.Args[1], now, now) != nil {
		os.Exit(1)
	}
}
