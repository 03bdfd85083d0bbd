package drill

import (
	"cmp"
	"math/rand/v2"
	"slices"
)

// deal shares cards out among some cells, so that all finish at about the same time.
// The draw decides which cell gets a card, and what comes before and after it there.
func deal[Card any](draw *rand.Rand, cards []Card, length func(Card) int, cells int) [][]Card {
	type weighed struct {
		card   Card
		weight float64
	}
	var order []weighed
	for _, card := range cards {
		order = append(order, weighed{card, float64(length(card)) * (1 + draw.Float64())})
	}
	slices.SortFunc(order, func(a, b weighed) int { return cmp.Compare(b.weight, a.weight) })

	hands, loads, seats := make([][]Card, cells), make([]int, cells), draw.Perm(cells)
	for _, next := range order {
		least := slices.Index(loads, slices.Min(loads))
		loads[least] += length(next.card)
		hand := hands[seats[least]]
		hands[seats[least]] = slices.Insert(hand, draw.IntN(len(hand)+1), next.card)
	}
	return hands
}
