// Package migrations holds the database schema. A released file is never edited.
// Each file ends by clearing golang-migrate's dirty mark, in its own transaction,
// so that a crash leaves it wholly applied or safe to run again.
package migrations

import "embed"

// Files are the migrations, in golang-migrate's layout.
//
//go:embed *.sql
var Files embed.FS
