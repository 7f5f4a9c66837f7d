package acceptance_test

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

// What a package may not import keeps the cores free of I/O, and a game's binary free of etcd's server.
func TestImportsRunOneWay(t *testing.T) {
	t.Chdir(repository)
	const (
		io     = `^(net|net/http|database/sql|go\.etcd\.io/.*)$`
		server = `/internal/(host|cli|gateway|gateway/.*)$`
	)
	for packages, forbidden := range map[string]string{
		". ./geom ./relevance ./settings":                   io + "|" + server,
		"./internal/worker":                                 io + "|" + server + `|/internal/connection$`,
		"./internal/gateway/... ./internal/connection":      io + `|/internal/(worker|store)$`,
		"./internal/netcode ./internal/directory":           io,
		"./internal/sim":                                    io + `|/internal/host$`,
		"./client ./ability":                                server + `|^database/sql$`,
		"./server ./throngtest ./examples/...":              `^go\.etcd\.io/etcd/server/`,
		"./server ./client ./ability ./throngtest ./geom .": `/(examples|bench|cmd|internal/lab)/`,
	} {
		list, err := exec.CommandContext(t.Context(), "go", append([]string{"list", "-deps"}, strings.Fields(packages)...)...).Output()
		must(t, err)
		for path := range strings.FieldsSeq(string(list)) {
			if regexp.MustCompile(forbidden).MatchString(path) {
				t.Errorf("%s must not depend on %s", packages, path)
			}
		}
	}
}
