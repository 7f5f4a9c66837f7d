package store

import (
	"maps"
	"slices"
	"sync"
)

// Memory is a Database that lasts as long as the process. The zero value is empty and ready.
type Memory struct {
	mu      sync.Mutex
	buckets map[string]map[string][]byte
	undo    []func()
}

// Update implements Database.
func (m *Memory) Update(work func(Tx) error) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	err := work((*memoryTx)(m))
	if err != nil {
		for _, undo := range slices.Backward(m.undo) {
			undo()
		}
	}
	m.undo = nil
	return err
}

// Page implements Database.
func (m *Memory) Page(from Place, end string, limit int) (page []PlacedRow, _ error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, bucket := range slices.Sorted(maps.Keys(m.buckets)) {
		if bucket < from.Bucket || bucket >= end || len(page) == limit {
			continue
		}
		for _, row := range (*memoryTx)(m).Scan(bucket) {
			if len(page) < limit && (bucket > from.Bucket || row.Key >= from.Key) {
				page = append(page, PlacedRow{Place: Place{Bucket: bucket, Key: row.Key}, Value: row.Value})
			}
		}
	}
	return page, nil
}

// Close implements Database. The content stays, so that a test can open it again.
func (*Memory) Close() error { return nil }

type memoryTx Memory

func (m *memoryTx) Get(bucket, key string) []byte { return m.buckets[bucket][key] }

func (m *memoryTx) Put(bucket, key string, value []byte) {
	was := m.Get(bucket, key)
	m.undo = append(m.undo, func() { m.set(bucket, key, was) })
	m.set(bucket, key, value)
}

func (m *memoryTx) Delete(bucket, key string) { m.Put(bucket, key, nil) }

func (m *memoryTx) set(bucket, key string, value []byte) {
	if value == nil {
		delete(m.buckets[bucket], key)
		if len(m.buckets[bucket]) == 0 {
			delete(m.buckets, bucket)
		}
		return
	}
	if m.buckets == nil {
		m.buckets = map[string]map[string][]byte{}
	}
	if m.buckets[bucket] == nil {
		m.buckets[bucket] = map[string][]byte{}
	}
	m.buckets[bucket][key] = value
}

func (m *memoryTx) Scan(bucket string) (rows []Row) {
	for _, key := range slices.Sorted(maps.Keys(m.buckets[bucket])) {
		rows = append(rows, Row{Key: key, Value: m.buckets[bucket][key]})
	}
	return rows
}
