//go:build e2e

package drill

import (
	"flag"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"swarph/internal/test/testenv"
)

var (
	seed   = flag.Uint64("seed", 0, "draws what happens to each cell; without one there is no drill")
	rounds = flag.Int("rounds", 1, "how often the deck is played")
	size   = flag.Int("cells", mostClients, "how many cells there are")
	only   = flag.String("episodes", "", "play only these, with commas between")
)

const (
	mostClients = 6
	// threshold is the watchdog's cycle too.
	threshold = 6 * time.Second
	// decoyLength is longer than a ping, an interrupt and a respawn would take.
	decoyLength = 9 * threshold / 2
	toolLimit   = 6 * threshold
	// patience is how long any one wait may take. It has room for an open breaker.
	patience = 20 * threshold
	// pollInterval is how often the drill looks at what it waits for.
	pollInterval = 100 * time.Millisecond
)

// episode is something that happens to one cell, while other things happen to the others.
type episode struct {
	name string
	// thresholds is about how long it takes.
	thresholds int
	launch     launch
	play       func(*cell)
}

// scene is an episode that touches what the cells share, so it has them all to itself.
type scene struct {
	name string
	// needs is the fewest cells that can play it.
	needs int
	// play gets the cells in the order drawn.
	play func(n *night, cast []*cell)
}

func TestMain(m *testing.M) { testenv.Main(m) }

func TestDrill(t *testing.T) {
	if *seed == 0 || runtime.GOOS != "linux" {
		t.Skip(`run "make drill SEED=1", on Linux`)
	}
	if *size < 1 || *size > mostClients || *rounds < 1 {
		t.Fatalf("a drill has 1 to %d cells, and at least one round", mostClients)
	}
	episodes, scenes := chosen(t)
	n := newNight(t, *size, rand.New(rand.NewPCG(*seed, 0)))
	for range *rounds {
		n.playEpisodes(episodes)
		for _, i := range n.draw.Perm(len(scenes)) {
			n.playScene(scenes[i])
		}
	}
	time.Sleep(2 * threshold) // A wrong action may come late.
	n.report()
}

// chosen returns what the -episodes flag names, or else everything.
func chosen(t *testing.T) (episodes []episode, scenes []scene) {
	episodes = slices.Concat(faults, decoys)
	scenes = slices.Clone(allScenes)
	if *only == "" {
		return episodes, scenes
	}
	names := strings.Split(*only, ",")
	episodes = slices.DeleteFunc(episodes, func(e episode) bool { return !slices.Contains(names, e.name) })
	scenes = slices.DeleteFunc(scenes, func(s scene) bool { return !slices.Contains(names, s.name) })
	if len(episodes)+len(scenes) != len(names) {
		t.Fatalf("%s holds a name that is not in docs/drill.md, or one twice", *only)
	}
	return episodes, scenes
}

func (n *night) playEpisodes(episodes []episode) {
	hands := deal(n.draw, episodes, func(e episode) int { return e.thresholds }, len(n.cells))
	each(n.cells, func(c *cell) {
		for _, e := range hands[slices.Index(n.cells, c)] {
			c.begin(e.name, e.launch)
			e.play(c)
			c.rollCall()
		}
	})
}

func (n *night) playScene(s scene) {
	cast := slices.Clone(n.cells)
	n.draw.Shuffle(len(cast), func(i, j int) { cast[i], cast[j] = cast[j], cast[i] })
	each(cast, func(c *cell) { c.begin(s.name, ordinary) })
	cast = slices.DeleteFunc(cast, (*cell).isOut)
	if len(cast) < s.needs {
		n.cannotPlay("%s needs %d cells, and there are %d", s.name, s.needs, len(cast))
		return
	}
	s.play(n, cast)
	each(cast, (*cell).rollCall)
}

// each plays a part on several cells at once. A cell whose part is cut short is out for the night.
func each(cells []*cell, play func(*cell)) {
	var all sync.WaitGroup
	for _, c := range cells {
		if c.isOut() {
			continue
		}
		all.Go(func() {
			finished := false
			defer func() {
				if !finished {
					c.retire()
				}
			}()
			play(c)
			finished = true
		})
	}
	all.Wait()
}
