package saving

// These break a Saver or its Groups, so that Check has something to find.

// DropRequest loses the request that is out.
func (s *Saver) DropRequest() { s.request = nil }

// AskWithoutRequest has the questions for the next request wait for a reply already.
func (s *Saver) AskWithoutRequest() { s.asked = s.next }

// ForgetHandoverIndexes has the saver take any entity's next handover for its first.
func (s *Saver) ForgetHandoverIndexes() { clear(s.handoverAt) }

// DropWorld loses the world's group, and keeps its changes.
func (gs *Groups) DropWorld() { gs.world = nil }
