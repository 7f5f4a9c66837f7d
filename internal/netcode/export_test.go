package netcode

// Seal makes a packet with the key of the client's direction, or else of the server's.
func (t *Token) Seal(toServer bool, kind byte, sequence uint64, data []byte) []byte {
	key := t.toClient
	if toServer {
		key = t.toServer
	}
	return newBox(key, t.protocol).seal(kind, sequence, data)
}

// Terms encodes the part that is not sealed.
func (t *Token) Terms() []byte { return t.append(nil) }

// Request returns the packet that presents the token.
func (t *Token) Request() []byte { return t.packet() }
