package town

import "embed"

// page is built from web/town.
//
//go:embed page
var page embed.FS
