package cli

import (
	"cmp"
	"fmt"
	"reflect"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/throng/throng"
	"github.com/throng/throng/internal/protocol"
	"github.com/throng/throng/internal/store"
)

// addVersion gives a binary --version. The build is the game's own, and Go takes it from git.
func addVersion(root *cobra.Command) {
	var build, engine string
	if info, known := debug.ReadBuildInfo(); known {
		build = info.Main.Version
		for _, module := range append(info.Deps, &info.Main) {
			if module.Path == reflect.TypeFor[throng.Game]().PkgPath() {
				engine = cmp.Or(module.Replace, module).Version
			}
		}
	}
	const unknown = "(devel)"
	root.Version = cmp.Or(build, unknown)
	root.Flags().Bool("version", false, "print the versions of the build, of Throng, of the protocol and of the store")
	root.SetVersionTemplate(fmt.Sprintf(`{{if eq (.Flag "json").Value.String "true"}}{"build":%[1]q,"throng":%[2]q,"protocol":%[3]d,"store":%[4]d}
{{else}}build     %[1]s
throng    %[2]s
protocol  %[3]d
store     %[4]d
{{end}}`, root.Version, cmp.Or(engine, unknown), protocol.Version, store.Format))
}
