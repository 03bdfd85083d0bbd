package watchdog

import (
	"context"
	"errors"
	"fmt"

	"swarph/internal/watchdog/remedy"
	"swarph/internal/watchdog/rule"
)

// act carries a verdict out, and returns it as it then stands.
func (c *cell) act(ctx context.Context, ruled rule.Verdict) (rule.Verdict, error) {
	v, err := c.logAround(ruled, func() (rule.Verdict, error) {
		switch ruled.Action {
		case rule.OpenBreaker:
			return ruled, c.commit(rule.BreakerOpened{At: c.host.Now()})
		case rule.Respawn:
			return c.respawnCell(ctx, ruled)
		case rule.Interrupt:
			return ruled, c.remedy().Interrupt(ctx, ruled.Line, ruled.About)
		}
		return c.nudge(ctx, ruled)
	})
	if err == nil {
		return v, nil
	}
	if errors.Is(err, remedy.ErrLeftAlone) {
		return v.Notify(""), nil // If what stood in the way lasts, the next pass will tell of it.
	}
	err = fmt.Errorf("the %s failed: %w", ruled.Action, err)
	if errors.Is(err, remedy.ErrDisplaced) {
		return v.Because(err.Error()), err // It has a notice of its own.
	}
	return v.Failed(err), err
}

func (c *cell) respawnCell(ctx context.Context, v rule.Verdict) (rule.Verdict, error) {
	err := c.remedy().Respawn(ctx, c.respawn)
	v = v.Lacking(c.respawn.Plan.LeftOut)
	if errors.Is(err, remedy.ErrStillStarting) {
		return v.Because(err.Error()), nil
	}
	if err != nil {
		return v, err
	}
	return v.Notify(rule.NoticeRespawned), nil
}

// nudge types a wake or a ping.
func (c *cell) nudge(ctx context.Context, v rule.Verdict) (rule.Verdict, error) {
	if v.AtMenu {
		if err := c.remedy().CloseMenu(ctx); err != nil {
			return v, err
		}
		v = v.Because("its menu was given an Escape")
		if c.inspect(ctx, c.host.snapshot()).Action != rule.Wake {
			return v, nil // It has gone on by itself, or the next pass will say why not.
		}
	}
	echoed, err := c.remedy().TypeLine(ctx, v.Action, v.Line, v.About)
	if err == nil && !echoed {
		v = v.Because("the text never showed in its prompt, so it got no Enter and counts as an unanswered ping")
	}
	return v, err
}
