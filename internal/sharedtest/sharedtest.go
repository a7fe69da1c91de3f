// Package sharedtest finds the outside test data: public runtime records and
// test vectors, which keep their own licences and live in a folder named
// "shared" beside the checkout.
package sharedtest

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// Path returns the path of a file in that folder. It skips the test when the
// folder is absent.
func Path(t testing.TB, name string) string {
	t.Helper()
	dir := filepath.Join(filepath.Dir(Root(t)), "shared")
	if _, err := os.Stat(dir); err != nil {
		t.Skip("no shared folder beside the checkout")
	}
	return filepath.Join(dir, filepath.FromSlash(name))
}

// Read returns the content of a file in that folder, and skips as Path does.
func Read(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(Path(t, name))
	require.NoError(t, err)
	return data
}

// Root returns the top of the checkout.
func Root(t testing.TB) string {
	t.Helper()
	dir, err := os.Getwd()
	require.NoError(t, err)
	for {
		if _, err := os.Stat(filepath.Join(dir, "openapi.yaml")); err == nil {
			return dir
		}
		require.NotEqual(t, dir, filepath.Dir(dir), "the test runs outside the checkout")
		dir = filepath.Dir(dir)
	}
}
