package session

import (
	"slices"

	"github.com/throng/throng/internal/protocol"
)

// maxOffers is how many other gateways a client is told of.
const maxOffers = 3

// Drain refuses new clients, and asks those that are here to move to another gateway.
func (t *Table) Drain() {
	t.draining = true
	t.offerAll()
}

// UpdateOffers tells the clients if the gateways that they can resume at have changed. Call it when the directory's view has.
func (t *Table) UpdateOffers() {
	var offers []string
	for _, m := range t.workers.View().Members {
		if m.Public != "" && !m.Leaving && m.Node != t.config.ID {
			offers = append(offers, m.Public)
		}
	}
	if !slices.Equal(offers, t.offers) {
		t.offers = offers
		t.offerAll()
	}
}

func (t *Table) offerAll() {
	for _, c := range t.clients {
		if c.Welcomed() && !c.Away() {
			t.offer(c)
		}
	}
}

// offer tells a client where it can resume: at a few other gateways, and then here. Clients start at different places in
// the list, so that they spread out.
func (t *Table) offer(c *Client) {
	var addresses []string
	start := int(c.id % 1024)
	for i := range min(len(t.offers), maxOffers) {
		addresses = append(addresses, t.offers[(start+i)%len(t.offers)])
	}
	own := t.workers.View().Member(t.config.ID)
	if own != nil && own.Public != "" && !t.draining {
		addresses = append(addresses, own.Public)
	}
	if len(addresses) > 0 || t.draining {
		c.conn.Write(protocol.AppendGateways(nil, t.draining, addresses))
	}
}
