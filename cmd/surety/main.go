// Command surety is the server, its client, and the checks that need neither.
package main

import (
	"context"
	"os"

	"github.com/surety-dev/surety/internal/cli"
)

func main() {
	os.Exit(cli.Run(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
