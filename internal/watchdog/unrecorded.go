package watchdog

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"swarph/cellyaml"
	"swarph/internal/watchdog/rule"
	"swarph/internal/watchdog/store"
)

// This file gives the notices of a cell whose record cannot be locked, read or written, as
// on a full disk. The record cannot then say what the operator has been told.

// unrecordedRepeat is how often passes from cron repeat such a notice.
const unrecordedRepeat = time.Hour

// unrecordedCells is what a watchdog that keeps running remembers in place of those records.
type unrecordedCells struct {
	mu    sync.Mutex
	cells map[cellyaml.Role]*unrecordedCell
}

// unrecordedCell is used only in the cell's own turn.
type unrecordedCell struct {
	since time.Time
	told  []rule.Told
}

func (u *unrecordedCells) get(role cellyaml.Role, now time.Time) *unrecordedCell {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.cells == nil {
		u.cells = map[cellyaml.Role]*unrecordedCell{}
	}
	if u.cells[role] == nil {
		u.cells[role] = &unrecordedCell{since: now}
	}
	return u.cells[role]
}

func (u *unrecordedCells) forget(role cellyaml.Role) {
	u.mu.Lock()
	defer u.mu.Unlock()
	delete(u.cells, role)
}

// tellLockedOut first gives the holder of the lock the time that a respawn may take.
func (c *cell) tellLockedOut(ctx context.Context, v rule.Verdict, cause error) error {
	now := c.host.Now()
	lockedOutFor := now.Sub(c.dog.unrecorded.get(c.role, now).since)
	if c.dog.Every == 0 || lockedOutFor < min(c.dog.Policy.Threshold, store.LockPatience) {
		return nil
	}
	return c.tellUnrecorded(ctx, v, cause)
}

// tellUnrecorded says that the cell is not being looked after, with the verdict's own notice if it has one.
func (c *cell) tellUnrecorded(ctx context.Context, v rule.Verdict, cause error) error {
	if c.dog.DryRun || !c.dog.Notifier.Enabled() {
		return nil
	}
	m := rule.Message{Notice: rule.NoticeUnknown, State: rule.Unknown.String()}
	m.Text = fmt.Sprintf("%s is not being looked after: %v", c.role, cause)
	if v.Notice != "" {
		own := v.Message()
		own.Text = m.Text + ". " + own.Text
		m = own
	}

	now := c.host.Now()
	memory := c.dog.unrecorded.get(c.role, now)
	told := rule.Told{Notice: m.Notice, About: m.About}
	fromCron := c.dog.Every == 0
	if slices.Contains(memory.told, told) || fromCron && store.Hushed(c.dog.Machine.Env, c.role, now) {
		return nil
	}
	arrived, err := c.found.notify(ctx, m)
	if !arrived {
		return err
	}
	memory.told = append(memory.told, told)
	if fromCron {
		err = errors.Join(err, store.Hush(c.dog.Machine.Env, c.role, now.Add(unrecordedRepeat)))
	}
	return err
}
