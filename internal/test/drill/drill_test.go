//go:build e2e

package drill

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"text/tabwriter"
	"time"

	"swarph/internal/test/testenv"
)

var (
	seed   = flag.Uint64("seed", 0, "draws what happens to each cell; without one there is no drill")
	rounds = flag.Int("rounds", 2, "how often the deck is played")
	size   = flag.Int("cells", mostClients, "how many cells there are")
	only   = flag.String("episodes", "", "play only these, with commas between")
)

const (
	mostClients = 6
	// threshold is the watchdog's cycle too.
	threshold = 6 * time.Second
	// ordeal is how long a decoy lasts: longer than a ping, an interrupt and a respawn would take.
	ordeal    = 9 * threshold / 2
	toolLimit = 6 * threshold
	// patience is how long any one wait may take. It has room for an open breaker.
	patience = 20 * threshold
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestDrill(t *testing.T) {
	if *seed == 0 || runtime.GOOS != "linux" {
		t.Skip(`run "make drill SEED=1", on Linux`)
	}
	episodes, scenes := chosen(t)
	draw := rand.New(rand.NewPCG(*seed, 0))
	n := newNight(t, *size)
	for range *rounds {
		hands := deal(draw, episodes, func(e episode) int { return e.thresholds }, len(n.cells))
		each(n.cells, func(c *cell) {
			for _, e := range hands[slices.Index(n.cells, c)] {
				c.begin(e.name, e.launch)
				e.play(c)
				c.rollCall()
			}
		})
		for _, i := range draw.Perm(len(scenes)) {
			cast := slices.Clone(n.cells)
			draw.Shuffle(len(cast), func(i, j int) { cast[i], cast[j] = cast[j], cast[i] })
			if cast = slices.DeleteFunc(cast, func(c *cell) bool { return c.out }); len(cast) < scenes[i].needs {
				t.Errorf("%s needs %d cells, and there are %d", scenes[i].name, scenes[i].needs, len(cast))
				continue
			}
			each(cast, func(c *cell) { c.begin(scenes[i].name, ordinary) })
			scenes[i].play(n, cast, draw)
			each(cast, (*cell).rollCall)
		}
	}
	time.Sleep(2 * threshold) // A deed may come late.
	n.report()
}

func chosen(t *testing.T) (episodes []episode, scenes []scene) {
	if *size < 1 || *size > mostClients || *rounds < 1 {
		t.Fatalf("a drill has 1 to %d cells, and at least one round", mostClients)
	}
	episodes, scenes = slices.Concat(faults, decoys), slices.Clone(allScenes)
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

// each plays a part on several cells at once. A cell whose part is cut short is out for the night.
func each(cells []*cell, play func(*cell)) {
	var all sync.WaitGroup
	for _, c := range cells {
		if !c.out {
			all.Go(func() {
				c.out = true
				defer func() {
					if c.out {
						c.retire()
					}
				}()
				play(c)
				c.out = false
			})
		}
	}
	all.Wait()
}

// failure is one of the figures that must be 0.
type failure string

const (
	wrongAction  failure = "wrong actions"
	secondWriter failure = "second writers"
	lostThread   failure = "lost conversations"
	unrecovered  failure = "faults left unrecovered"
	// unplayed keeps a drill that could not stage its faults from passing.
	unplayed failure = "episodes cut short"
)

func (n *night) report() {
	n.endWatchdog()
	for _, c := range n.cells {
		c.judge()
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "\nseed %d: %d cells, %d rounds, threshold and cycle %v, %v in all\n", *seed, len(n.cells), *rounds, threshold, time.Since(n.began).Round(time.Second))
	for _, kind := range []failure{wrongAction, secondWriter, lostThread, unrecovered, unplayed} {
		fmt.Fprintf(table, "%s\t%d\n", kind, n.failures[kind])
	}
	if times := slices.Sorted(slices.Values(n.recoveries)); times != nil {
		median := (times[(len(times)-1)/2] + times[len(times)/2]) / 2
		fmt.Fprintf(table, "faults recovered\t%d\nmedian recovery\t%s\nworst recovery\t%s\n", len(times), thresholds(median), thresholds(times[len(times)-1]))
	}
	testenv.Must(n.T, table.Flush())
	if n.T.Failed() {
		kept := n.Root + "-transcripts"
		testenv.Must(n.T, os.CopyFS(kept, os.DirFS(n.Path(configDir+"/projects"))))
		fmt.Println("\nThe transcripts are kept in", kept)
		fmt.Printf("\nThe watchdog's own account, which was not judged:\n%s", &n.account.changes)
	}
}

func thresholds(d time.Duration) string {
	return fmt.Sprintf("%.1f thresholds", d.Seconds()/threshold.Seconds())
}
