package throng

// Stream is a field that the game encodes for clients by itself. Its methods are on its pointer, and its own
// fields cross seams and are saved like any others. The tag chooses which chunks each client gets:
//
//	`net:"all,stream"`           // every chunk goes to every holder
//	`net:"all,stream=keyframes"` // every chunk at interval 1, and only keyframes at a longer one
//	`net:"all,stream=whole"`     // every chunk is a keyframe, and AppendChange is not needed
//
// A client starts from a keyframe, and after missing a chunk, it gets another keyframe before any further change.
type Stream interface {
	// AppendChange appends what has changed since it was last called, or nothing. It is called at the end of
	// each tick in which the entity's code has run.
	AppendChange(b []byte) []byte
	// AppendKeyframe appends the whole state.
	AppendKeyframe(b []byte) []byte
}
