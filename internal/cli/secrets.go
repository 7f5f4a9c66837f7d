package cli

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/throng/throng/internal/textfile"
)

// The variables that may hold secrets, which a list of processes would show if they were flags. They are not settings.
const (
	SecretVariable = "THRONG_SECRET"
	StoreVariable  = "THRONG_STORE"
	etcdVariable   = "THRONG_ETCD"

	tokenKeyVariable   = "THRONG_TOKEN_KEY"
	adminTokenVariable = "THRONG_ADMIN_TOKEN"
)

func isSecret(pair string) bool {
	name, _, _ := strings.Cut(pair, "=")
	return slices.Contains([]string{SecretVariable, StoreVariable, etcdVariable, tokenKeyVariable, adminTokenVariable}, name)
}

// SecretFlag adds a flag for a file, and returns what reads the secret from that or else from a variable.
func SecretFlag(cmd *cobra.Command, name, variable, what string) func() (string, error) {
	file := cmd.Flags().String(name, "", "the `FILE` of "+what+"; or set "+variable)
	return func() (string, error) {
		if *file == "" {
			return strings.TrimSpace(os.Getenv(variable)), nil
		}
		text, err := readSecret(*file)
		if err != nil {
			return "", fmt.Errorf("--%s: %w", name, err)
		}
		return text, nil
	}
}

func readSecret(file string) (string, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return "", err
	}
	text, err := textfile.Read(file, data)
	if err != nil {
		return "", err
	}
	text = strings.TrimSpace(text)
	if text == "" {
		return "", fmt.Errorf("%s is empty", file)
	}
	return text, nil
}

// StoreFlag adds --store, and returns what reads it.
func StoreFlag(cmd *cobra.Command) func() string {
	url := cmd.Flags().String("store", "", "the `URL` of the world's PostgreSQL database; or set "+StoreVariable)
	return func() string { return cmp.Or(*url, os.Getenv(StoreVariable)) }
}
