package town

import (
	"embed"
	"io/fs"
)

// pageFiles are built from web/town.
//
//go:embed page
var pageFiles embed.FS

func page() fs.FS {
	files, _ := fs.Sub(pageFiles, "page") // the name is valid
	return files
}
