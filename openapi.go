// Package surety holds the description of the HTTP API. The Go client is in the
// package client, and the wire types in protocol.
package surety

import _ "embed"

// OpenAPI is the API's reference, in OpenAPI 3.
//
//go:embed openapi.yaml
var OpenAPI []byte
