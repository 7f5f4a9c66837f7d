package replica

// mark adds to an entity's news.
func (r *Replica) mark(at Ref, n News) {
	f := &r.frame
	if f.News[at] == 0 {
		f.WithNews = append(f.WithNews, at)
	}
	// An entity that goes may leave room in a budget.
	if n&Sudden != 0 || n&Gone != 0 && r.config.Policy.Ranks(int(f.Places[at].Class)) {
		n |= Redecide
	}
	if n&^f.News[at]&Redecide != 0 {
		f.ToRedecide = append(f.ToRedecide, at)
	}
	f.News[at] |= n
}

// sortNews readies the sets that every client reads.
func (r *Replica) sortNews() {
	f := &r.frame
	clear(f.AnyNews)
	clear(f.OnlyMoved)
	f.AnyNews.Grow(len(f.News))
	f.OnlyMoved.Grow(len(f.News))
	for _, at := range f.WithNews {
		f.AnyNews.Add(int(at))
		if f.News[at] == Moved {
			f.OnlyMoved.Add(int(at))
		}
	}
}

// fileToRedecide files the entities that must be decided on at once, so that each client need visit only those near it.
func (r *Replica) fileToRedecide() {
	// So few are quicker to go through than to look up.
	const few = 8
	f := &r.frame
	// An entity may be pinned from beyond its own range.
	sight := max(r.config.Policy.Reach(), r.settings.Observer.EngagementRangeCeiling)
	f.ToRedecideByPlace.reset(sight)
	if len(f.ToRedecide) <= few {
		return
	}
	for _, at := range f.ToRedecide {
		f.ToRedecideByPlace.add(at, &f.Places[at], max(sight, f.Entities[at].Kind.Range))
	}
}

func (r *Replica) forgetNews() {
	f := &r.frame
	for _, at := range f.WithNews {
		if f.News[at]&Gone != 0 {
			r.remove(at)
		} else if f.News[at]&Changed != 0 {
			streams := f.Entities[at].Streams
			for i := range streams {
				streams[i].trim()
			}
		}
		f.News[at] = 0
	}
	f.WithNews = f.WithNews[:0]
	f.ToRedecide = f.ToRedecide[:0]
}
