package drill

import (
	"cmp"
	"math/rand/v2"
	"slices"
)

// deal shares cards out among some cells, so that all finish at about the same time.
// The draw decides which cell gets a card, and what comes before and after it there.
func deal[Card any](draw *rand.Rand, cards []Card, length func(Card) int, cells int) [][]Card {
	// Long cards are dealt first, give or take some chance, so that short ones even the hands out.
	type weighted struct {
		card   Card
		weight float64
	}
	var order []weighted
	for _, card := range cards {
		weight := float64(length(card)) * (1 + draw.Float64())
		order = append(order, weighted{card, weight})
	}
	slices.SortFunc(order, func(a, b weighted) int { return cmp.Compare(b.weight, a.weight) })

	hands := make([][]Card, cells)
	lengths := make([]int, cells)
	for _, next := range order {
		shortest := slices.Index(lengths, slices.Min(lengths))
		lengths[shortest] += length(next.card)
		place := draw.IntN(len(hands[shortest]) + 1)
		hands[shortest] = slices.Insert(hands[shortest], place, next.card)
	}
	draw.Shuffle(cells, func(i, j int) { hands[i], hands[j] = hands[j], hands[i] })
	return hands
}
