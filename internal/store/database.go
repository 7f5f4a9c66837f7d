package store

// Database is rows of bytes, by bucket and key.
type Database interface {
	// Update runs work in a transaction, alone. If Update returns nil, all the transaction's writes are durable.
	Update(work func(Tx) error) error
	// Page returns the first rows from a place on, in the order of their buckets and keys, of the buckets that sort before end.
	// It holds up no transaction for longer than reading one page takes.
	Page(from Place, end string, limit int) ([]PlacedRow, error)
	Close() error
}

// Place is where a row is.
type Place struct{ Bucket, Key string }

// PlacedRow is a row of any bucket.
type PlacedRow struct {
	Place
	Value []byte
}

// Tx is a transaction. After a failure its methods do nothing, and Update returns that failure.
// Values are never changed by either side once they have been passed.
type Tx interface {
	// Get returns nil for a row that is absent.
	Get(bucket, key string) []byte
	Put(bucket, key string, value []byte)
	Delete(bucket, key string)
	// Scan returns a bucket's rows, in the order of their keys.
	Scan(bucket string) []Row
}

// Row is one key of a bucket.
type Row struct {
	Key   string
	Value []byte
}

// Copy gives an empty database the rows of another, all or none, and returns how many there were.
func Copy(to Database, from func(each func(bucket string, row Row)) error) (rows int, err error) {
	err = to.Update(func(tx Tx) error {
		if tx.Get(worldBucket, "") != nil {
			return ErrNotEmpty
		}
		return from(func(bucket string, row Row) {
			tx.Put(bucket, row.Key, row.Value)
			rows++
		})
	})
	return rows, err
}
