// Command server is the Surety service. It is the same as "surety serve".
package main

import (
	"context"
	"os"

	"github.com/alecthomas/kong"

	"github.com/surety-dev/surety/internal/server"
)

func main() {
	var config server.Config
	parsed := kong.Parse(&config, append(server.FlagOptions(), kong.Description("The Surety service."))...)
	parsed.FatalIfErrorf(server.Run(context.Background(), config, os.Stdout, os.Stderr))
}
