package store

import (
	"encoding/binary"
	"hash/crc32"
	"math"
	"slices"

	"github.com/throng/throng/internal/wire"
)

// Record is one generation of an entity, or of something else that a worker owes the world, such as a call.
// Of the records with one id, the highest generation counts, then the latest tick, and then the last written.
// One that is a record.Addition counts together with those before it.
type Record struct {
	ID         wire.EntityID
	Generation wire.Generation
	Tick       wire.Tick
	// Holder is the worker that has the entity or was sent it, and Writer is the worker that says so.
	Holder, Writer wire.Node
	// Data is empty in a tombstone, which says that the entity has despawned or been put away.
	Data []byte
}

// Append writes the record.
func (r *Record) Append(b []byte) []byte {
	b = wire.AppendID(b, r.ID)
	b = binary.AppendUvarint(b, uint64(r.Generation))
	b = binary.AppendVarint(b, int64(r.Tick))
	b = binary.AppendUvarint(b, uint64(r.Holder))
	b = binary.AppendUvarint(b, uint64(r.Writer))
	return wire.AppendBlob(b, r.Data)
}

func (r *Record) replaces(other *Record) bool {
	if r.Generation != other.Generation {
		return r.Generation > other.Generation
	}
	return r.Tick >= other.Tick
}

// ReadRecord reads what Append wrote.
func ReadRecord(r *wire.Reader) Record {
	return Record{
		ID:         r.EntityID(),
		Generation: r.Generation(),
		Tick:       r.Tick(),
		Holder:     r.Node(),
		Writer:     r.Node(),
		Data:       r.Blob(),
	}
}

// blobBytes is about the most bytes of records in one row, and so the most that one damaged row can cost.
const blobBytes = 1 << 20

// appendLog writes records as a few large rows, which is many times faster than a row for each.
func (t *txn) appendLog(records []byte) {
	for len(records) > 0 {
		size := len(records)
		if size > blobBytes {
			r := wire.NewReader(records)
			for len(records)-r.Len() < blobBytes {
				ReadRecord(&r)
			}
			size -= r.Len()
		}
		blob := make([]byte, 0, 4+size)
		blob = binary.LittleEndian.AppendUint32(blob, crc32.ChecksumIEEE(records[:size]))
		blob = append(blob, records[:size]...)
		t.world.Blob++
		t.world.LogBytes += size
		t.Put(logBucket, numberKey(t.world.Blob), blob)
		records = records[size:]
	}
}

func (t *txn) appendRecords(records []Record) {
	var b []byte
	for i := range records {
		b = records[i].Append(b)
	}
	t.appendLog(b)
}

// readBlob appends the records of one row, or gives none if the row is damaged.
func readBlob(records []Record, row []byte) (_ []Record, sound bool) {
	r := wire.NewReader(row)
	if sum := r.Uint32(); sum != crc32.ChecksumIEEE(r.Peek()) {
		return nil, false
	}
	for r.Len() > 0 {
		records = append(records, ReadRecord(&r))
	}
	if r.Err() != nil {
		return nil, false
	}
	return records, true
}

// readLog returns the record that counts for each id, and the log's rows. It sets aside any rows that are damaged.
func (t *txn) readLog() (records []Record, rows []Row) {
	log := newReplay()
	rows = t.Scan(logBucket)
	for _, row := range rows {
		sound := log.add(row.Value)
		if !sound {
			t.Put(damagedBucket, row.Key, row.Value)
			t.Delete(logBucket, row.Key)
			t.world.Damages++
		}
	}
	return log.finish(), rows
}

// Compact rewrites the log without what no longer counts, if it has grown by more than slack bytes and
// to three times its last compacted size.
func (s *Store) Compact(slack int) error {
	return s.update(func(t *txn) error {
		if t.world.LogBytes <= 3*t.world.Compacted+slack {
			return nil
		}
		// A slow worker may yet write an older generation, which a tombstone must be there to beat.
		horizon := wire.Tick(math.MaxInt64)
		for _, w := range t.workers() {
			horizon = min(horizon, w.Tick)
		}
		records, rows := t.readLog()
		for _, row := range rows {
			t.Delete(logBucket, row.Key)
		}
		t.world.LogBytes = 0
		records = slices.DeleteFunc(records, func(r Record) bool { return len(r.Data) == 0 && r.Tick < horizon })
		t.appendRecords(records)
		t.world.Compacted = t.world.LogBytes
		t.expireBequests()
		for _, space := range t.spaces() {
			if !space.Open && space.Stamp.Tick < horizon-ClosedSpaceTicks {
				t.Delete(spacesBucket, space.Name)
			}
		}
		return nil
	})
}

// Written returns the newest tick that each worker has in the log, whether or not its records still count.
func (s *Store) Written() (ticks map[wire.Node]wire.Tick, err error) {
	ticks = map[wire.Node]wire.Tick{}
	err = s.update(func(t *txn) error {
		for _, row := range t.Scan(logBucket) {
			blob, _ := readBlob(nil, row.Value)
			for _, record := range blob {
				ticks[record.Writer] = max(ticks[record.Writer], record.Tick)
			}
		}
		return nil
	})
	return ticks, err
}
