package main

import (
	"context"
	"time"
)

// repeat calls f now and then at each interval, until it fails or ctx ends.
func repeat(ctx context.Context, interval time.Duration, f func() error) error {
	ticks := time.Tick(interval)
	for {
		if err := f(); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-ticks:
		}
	}
}
