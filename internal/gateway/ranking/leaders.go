package ranking

// leaders keeps the first few candidates, in order.
type leaders struct {
	list []leader
	size int
}

// leader is an index into the candidates, with the score beside it, since that nearly always decides.
type leader struct {
	score float64
	at    int
}

func (l *leaders) reset(size int) {
	l.list = l.list[:0]
	l.size = size
}

func (l *leaders) offer(candidates []Candidate, i int) {
	c := &candidates[i]
	n := len(l.list)
	if n < l.size {
		l.list = append(l.list, leader{})
		n = n + 1
	} else if n == 0 || !l.list[n-1].after(c, candidates) {
		return
	}
	low, high := 0, n-1
	for low < high {
		if middle := int(uint(low+high) >> 1); l.list[middle].after(c, candidates) {
			high = middle
		} else {
			low = middle + 1
		}
	}
	copy(l.list[low+1:], l.list[low:])
	l.list[low] = leader{c.Score, i}
}

// after is the order: higher score first, then nearer, then lower id.
func (l leader) after(c *Candidate, candidates []Candidate) bool {
	if l.score != c.Score {
		return l.score < c.Score
	}
	other := &candidates[l.at]
	return c.Distance < other.Distance || c.Distance == other.Distance && c.ID < other.ID
}
