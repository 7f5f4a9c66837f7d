package sqlite

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
)

// Backup writes a consistent copy of the database in a folder, which a server may be using, to a new file.
func Backup(dir, file string) error {
	source := filepath.Join(dir, File)
	if _, err := os.Stat(source); err != nil {
		return fmt.Errorf("there is no world in %s: %w", dir, err)
	}
	if _, err := os.Lstat(file); err == nil {
		return fmt.Errorf("%s: %w", file, os.ErrExist)
	}
	// The copy gets its name only once it is whole.
	partial, err := os.CreateTemp(filepath.Dir(file), filepath.Base(file)+".partial-*")
	if err != nil {
		return err
	}
	defer func() {
		_ = partial.Close()
		_ = os.Remove(partial.Name())
	}()
	target, err := filepath.Abs(partial.Name())
	if err != nil {
		return err
	}
	db, err := open(source, url.Values{"mode": {"rw"}, "_pragma": {"busy_timeout(5000)"}})
	if err != nil {
		return err
	}
	_, err = db.Exec(`VACUUM INTO ?`, target)
	if err := errors.Join(err, db.Close(), partial.Sync(), partial.Close()); err != nil {
		return err
	}
	return os.Rename(target, file)
}
