package schema

import (
	"reflect"
	"strings"
	"testing"
)

func TestATagThatIsNearlyRightIsASlip(t *testing.T) {
	for want, tags := range map[string][]reflect.StructTag{
		"does not read": {
			`Net:"all"`, `NET:"everyone"`, `nte:"all"`, `nett:"local"`, `ne:"owner"`, `met:"all,rated"`, `nte:"onwer"`,
			`network:"all"`, `throng:"all"`, `json:"name",net:"all"`, `json:"name";nte:"all"`, `net:"all" Net:"owner"`,
		},
		"more than one": {`net:"all" net:"owner"`, `net:"all" json:"name" net:"all"`},
		"malformed": {
			`net: "all"`, `net :"all"`, `net:all`, `net:everyone`, `net="all"`, `net:'all'`, `net:“all”`, `net:"all`, `net "all"`,
			`net`, `nte:all`, `net:"a\ll"`, `all`, `"all"`, `Owner`, `all,rated`, `all json:"name"`, `json:"name" local`,
			`json:name net:"all"`, `json: "name" net:"all"`, `json:"name net:"all"`, `json:"name", net:"all"`, `json: net:"all"`,
			"json:\"name\"\tnet:\"all\"", `net:"all",rated`, `net:"all" rated`, `net:"all" net:owner`,
		},
	} {
		for _, tag := range tags {
			if got := tagSlip(tag); !strings.Contains(got, want) {
				t.Errorf("`%s`: got %q, want %q", tag, got, want)
			}
		}
	}
}

func TestSoundTagsAndThoseOfOtherPackagesAreNoSlip(t *testing.T) {
	for _, tag := range []reflect.StructTag{
		``, ` `, `net:"all"`, ` net:"all,stream=whole" `, `json:"name,omitempty" net:"owner"`, `json:"name"net:"all"`,
		`json:"all"`, `db:"owner"`, `yaml:"local"`, `json:"net"`, `set:"x"`, `set:"all"`, `get:"owner"`, `nest:"local"`, `met:"yes"`,
		`dotnet:"all"`, `x-net:"all"`, `net:"all" bet:"all"`, `doc:"write net:\"all\""`, `match:"\d+" net:"all"`,
		`json:name`, `db:owner`, `db: "owner"`, `json:"all`, `net:"all" json:name`, `required`, `the owner of it`, `net weight`,
	} {
		if got := tagSlip(tag); got != "" {
			t.Errorf("`%s` %s", tag, got)
		}
	}
}
