package chaos

import (
	"fmt"
	"maps"

	"github.com/throng/throng"
)

// Diary makes some traders large, so that they are sent, ghosted and saved by what has changed. Each time that its trader ages,
// one page and one note gain a line. So a change that is lost, or applied to the wrong version, shows in the sums.
type Diary struct {
	Pages []int16
	Notes throng.Map[int16, int16]
}

const (
	diaryPages = 260
	// bindingBytes of a field that only grows and shrinks a little bring a trader's record to where it is saved by additions.
	bindingBytes = 800
)

// giveDiary must come before the trader first acts.
func (x *Trader) giveDiary() {
	x.Diary.Pages = make([]int16, diaryPages)
	x.Binding = make([]byte, bindingBytes)
}

func (x *Trader) writeDiary() {
	d := &x.Diary
	random := x.Rand()
	if d.Pages == nil {
		return
	}
	d.Pages[random.IntN(diaryPages)]++
	x.Binding = append(x.Binding[:bindingBytes], make([]byte, random.IntN(3))...)

	torn := int16(random.IntN(30))
	lines := d.Notes.Get(torn)
	d.Notes.Delete(torn)
	note := int16(random.IntN(30))
	d.Notes.Set(note, d.Notes.Get(note)+lines+1)
}

// addsUpTo reports whether the diary is that of a trader of some age.
func (d *Diary) addsUpTo(age int) bool {
	if d.Pages == nil {
		return true
	}
	var inPages, inNotes int
	for _, lines := range d.Pages {
		inPages += int(lines)
	}
	for _, page := range d.Notes.All() {
		inNotes += int(page)
	}
	return inPages == age && inNotes == age
}

func (d *Diary) String() string { return fmt.Sprint(d.Pages, maps.Collect(d.Notes.All())) }

// peek reads the diary of a trader nearby, who may be a ghost.
func peek(x *Trader, t *throng.Tick) {
	for other := range throng.Near[Trader](t, x.Position(), 25) {
		diary := throng.Read(other, func(x *Trader) *Diary { return &x.Diary })
		if age := throng.Read(other, func(x *Trader) *int { return &x.Age }); !diary.addsUpTo(age) {
			alarm(x, OneWorld, "it reads the diary of trader %d, who is %d, as %v", other.ID(), age, &diary)
		}
	}
}
