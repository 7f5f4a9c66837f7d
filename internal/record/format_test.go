package record

import (
	"encoding/hex"
	"strings"
	"testing"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/wire"
)

// Stored worlds have bytes like the ones in this file, and every later build must read them. Never change the bytes to suit the code.

func checkBytes(t *testing.T, got []byte, pinned ...string) {
	t.Helper()
	want := strings.ReplaceAll(strings.Join(pinned, ""), " ", "")
	if hex.EncodeToString(got) != want {
		t.Errorf("the format has changed\n got %x\nwant %s", got, want)
	}
}

func value(layout uint64, data string) Value { return Value{Layout: layout, Data: []byte(data)} }

func TestAnEntityKeepsItsFormat(t *testing.T) {
	e := Entity{
		State: State{
			Account:     "ann",
			Rotation:    geom.Quat{X: 1, Y: 2, Z: 3, W: 4},
			LastTimer:   9,
			Key:         "red",
			Answers:     []Answer{{Key: "k", At: 5, Failed: true, Reply: value(0xa1, "r"), Question: 0xa2, Digest: 0xa3}},
			Shelved:     true,
			CallsLeftOn: 6,
		},
		Fields: value(0xf1, "fields"),
		Owner:  2<<wire.CountBits | 3,
		Space:  "sea",
		Era:    Stamp{Tick: 1, Count: 3, Worker: 4},

		Tick: 100, UnixMilli: 200, TickRate: 30, Unobserved: 4, SleepAfter: 5,

		Position: geom.Vec3{X: 5, Y: 6, Z: 7},
		Yaw:      8,
		Ride: &Ride{
			Mount:         7,
			FramePosition: geom.Vec3{X: 1, Y: 2, Z: 3},
			FrameYaw:      4,
			Position:      geom.Vec3{X: 5, Y: 6, Z: 7},
			Yaw:           8,
			Rotation:      geom.Quat{X: 4, Y: 3, Z: 2, W: 1},
		},

		Interval: 3, Priority: 1, Choices: ChoseInterval | ChoseSleep | ChoicesKnown, Sleep: 1, SettledSleep: 2,
		Seed: 0x0102030405060708, Children: 10, Phase: 11,

		Timers: []Timer{{DueIn: 1, Number: 8, Message: value(0xb1, "t")}, {DueIn: 2, Number: 9, Job: true, Message: value(0xb2, "j")}},
		Then:   new(value(0xc1, "m")),
		Unborn: true, Ending: true, Offline: true, Leaving: true, LeavesIn: 7,

		Carried:    Carried{Type: []byte("T"), Data: []byte("D")},
		Remainder:  new(value(0xd1, "w")),
		Unanswered: []Unanswered{{To: 5, Message: value(0xe1, "a")}, {Name: Name{Kind: "G", Text: "g"}, Message: value(0xe2, "b")}},
	}
	// These are the numbers 1 to 8 as floats.
	const (
		f1, f2, f3, f4 = "000000000000f03f", "0000000000000040", "0000000000000840", "0000000000001040"
		f5, f6, f7, f8 = "0000000000001440", "0000000000001840", "0000000000001c40", "0000000000002040"
	)
	checkBytes(t, e.Append(nil),
		"f100000000000000 03616e6e 0203 03736561", // layout, account, owner, space
		"c801 9003 3c 08 0a",                      // times
		f5+f6+f7+f8,                               // position, yaw
		"03 65 01 02",                             // interval, priority with choices, sleeps
		"0807060504030201 0a000000 0b000000",      // seed, children, phase
		"01"+f1+f2+f3+f4,                          // rotation
		"09 02",                                   // last timer, count of timers
		"02 10 b100000000000000 0174",             // a timer
		"04 11 b200000000000000 016a",             // a job
		"01 0005 e100000000000000 0161",           // an unanswered call by id
		"02 0147 0167 e200000000000000 0162 00",   // one by key, and no more
		"ff3f",                                    // the extras' flags
		"d100000000000000 0177",                   // remainder
		"03726564 01 c100000000000000 016d",       // key, then
		"01 016b 0a 01 0172",                      // an answer
		"a100000000000000 a200000000000000 a300000000000000 00", // its hashes, undone
		"0007"+f1+f2+f3+f4+f5+f6+f7+f8+f4+f3+f2+f1,              // ride
		"02 03 04",     // era
		"0e 06",        // leaves in, calls left on
		"0154 0144",    // carried
		"6669656c6473", // fields
	)
	checkRoundTrip(t, &e)
}

func TestEntriesKeepTheirFormat(t *testing.T) {
	checkBytes(t, []byte{CallEntry, PresenceEntry, ClosingEntry}, "01 02 03")

	call := Call{
		MadeAt: 1, Order: 3, SentBy: 4, From: 5, To: 6, Tell: 7, Target: 8,
		Name:        Name{Kind: "G", Text: "g"},
		Transaction: true,
		Members:     []wire.EntityID{9},
		Failure:     []ErrorPart{{GoType: "E", Text: "e"}},
		Message:     value(0xa1, "m"),
	}
	checkBytes(t, call.Append(nil), "02 03 04 0005 0006 0007 0008 0147 0167 01 01 0009 01 0145 0165 a100000000000000 016d")

	presence := Presence{Client: 1, Name: "n", Account: "a", Claims: "{}"}
	checkBytes(t, presence.Append(nil), "0001 016e 0161 027b7d")
}
