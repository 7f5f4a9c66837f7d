package store_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"slices"
	"testing"

	"github.com/throng/throng/internal/lab/allocs"
	"github.com/throng/throng/internal/store"
	"github.com/throng/throng/internal/wire"
)

var (
	account = store.AccountKey("ada")
	// claiming is worker 2's last request, so that its reply is among the rows.
	claiming = store.Request{Worker: 2, Number: 1, Claims: []store.Key{store.CellKey(&store.Space{Name: "cave"}, 0, 0)}}
)

// bucketRow is a row, and where it is.
type bucketRow struct {
	bucket string
	store.Row
}

// spy notes the buckets that are written.
type spy struct {
	store.Memory
	store.Tx
	buckets []string
}

func (s *spy) Update(work func(store.Tx) error) error {
	return s.Memory.Update(func(tx store.Tx) error {
		s.Tx = tx
		return work(s)
	})
}

func (s *spy) Put(bucket, key string, value []byte) {
	s.Tx.Put(bucket, key, value)
	if !slices.Contains(s.buckets, bucket) {
		s.buckets = append(s.buckets, bucket)
	}
}

// rowsOfAWorld returns every sort of row: entities 1 and 2 are live, in a row each, and 3 and 4 are put away.
func rowsOfAWorld(f *testing.F) (rows []bucketRow) {
	db := &spy{}
	s, _, err := store.Open(db, "game")
	record := func(id wire.EntityID) *store.Record {
		return &store.Record{ID: id, Generation: 200, Tick: 5, Holder: 1, Writer: 1, Data: []byte("entity")}
	}
	_, errFirst := s.NewNode(store.Newcomer{Worker: true, Layouts: map[uint64][]byte{1: []byte("{}")}})
	_, errSecond := s.NewNode(store.Newcomer{Worker: true})
	err = errors.Join(err, errFirst, errSecond)
	for _, r := range []store.Request{
		{Worker: 1, Number: 1, Log: record(1).Append(nil), Tokens: []store.Token{{Once: "once", Client: 1}},
			Segments: []*store.Segment{{Origin: 1, Number: 1, Started: true, Spaces: []store.Space{{Name: "cave", Open: true}}}}},
		{Worker: 1, Number: 2, Log: record(2).Append(nil), Segments: []*store.Segment{{Origin: 1, Number: 2, Changes: []store.Change{
			{Op: store.Park, Key: account, Record: *record(3)}, {Op: store.Park, Key: account, Record: *record(4)},
		}}}},
		claiming,
	} {
		_, failure := s.Apply(&r)
		err = errors.Join(err, failure)
	}
	if err != nil {
		f.Fatal(err)
	}
	for _, bucket := range db.buckets {
		for _, row := range db.Scan(bucket) {
			rows = append(rows, bucketRow{bucket, row})
		}
	}
	return rows
}

// With one row replaced, the store fails or works. If it works, no other row's entities are lost.
func FuzzRows(f *testing.F) {
	rows := rowsOfAWorld(f)
	for i, row := range rows {
		f.Add(uint8(i), row.Value, false)
		f.Add(uint8(i), row.Value[:len(row.Value)-1], true)
		f.Add(uint8(i), row.Value[:1], false)
		f.Add(uint8(i), []byte("{}"), false)
	}
	f.Fuzz(func(t *testing.T, which uint8, value []byte, mendSum bool) {
		db := &store.Memory{}
		target := rows[int(which)%len(rows)]
		value = append([]byte{}, value...)
		if mendSum && target.bucket == "log" && len(value) >= 4 {
			binary.LittleEndian.PutUint32(value, crc32.ChecksumIEEE(value[4:]))
		}
		_, err := store.Copy(db, func(each func(string, store.Row)) error {
			for _, row := range rows {
				each(row.bucket, row.Row)
			}
			each(target.bucket, store.Row{Key: target.Key, Value: value})
			return nil
		})
		must(t, err)
		var reply store.Reply
		// gob asks for up to 10 MiB at a time on a length's word.
		allocs.Limit(t, 32<<20+1000*len(value), func() { reply, err = resume(t, db) })
		if err != nil {
			if bytes.Equal(value, target.Value) || target.bucket == "log" {
				t.Fatal(err)
			}
			return
		}
		live := reply.Recovered.Records
		claim := reply.Claims[0]
		switch {
		case target.bucket == "log":
			checkLog(t, value, reply.Recovered)
		case target.bucket == "world":
			if !bytes.Contains(bytes.ToLower(value), []byte("format")) {
				t.Error("a new world was begun over the old one")
			}
		case len(live) != 2:
			t.Errorf("%d of 2 entities are recovered", len(live))
		case claim.Busy && target.bucket[0] == 'm':
			if _, n := binary.Uvarint(value); n != len(value) {
				t.Error("an entity that is put away is taken to be live")
			}
		case !claim.Busy && len(claim.Records) != 2:
			t.Errorf("%d of 2 entities are claimed", len(claim.Records))
		}
	})
}

// resume repeats the last request, and then has a new worker recover the world and claim the account.
func resume(t *testing.T, db store.Database) (reply store.Reply, err error) {
	s, _, err := store.Open(db, "game")
	if err != nil {
		return reply, err
	}
	reply, err = s.Apply(&claiming)
	if err != nil {
		return reply, err
	}
	if len(reply.Claims) != len(claiming.Claims) {
		t.Errorf("one claim has %d answers", len(reply.Claims))
	}
	n, errNode := s.NewNode(store.Newcomer{Above: 9, Worker: true})
	_, errWritten := s.Written()
	if err := errors.Join(errNode, errWritten, s.Compact(0)); err != nil {
		return reply, err
	}
	members := &store.Members{Membership: 1, Workers: []wire.Node{n}, Newest: n}
	return s.Apply(&store.Request{Worker: n, Number: 1, Whole: true, Membership: 1, Recover: members, Claims: []store.Key{account}})
}

// checkLog requires that a row is set aside unless it is whole records under the right sum.
func checkLog(t *testing.T, row []byte, recovered *store.Recovered) {
	r := wire.NewReader(row)
	summed := r.Uint32() == crc32.ChecksumIEEE(r.Peek())
	for r.Len() > 0 {
		store.ReadRecord(&r)
	}
	if sound := summed && r.Err() == nil; sound != (len(recovered.Damaged) == 0) || !sound && len(recovered.Records) != 1 {
		t.Errorf("sound is %v, but rows %v are set aside and %d entities recovered", sound, recovered.Damaged, len(recovered.Records))
	}
}
