// Package protocol holds what Surety and its users must agree on: the wire
// types, exact money, canonical JSON and signatures.
//
// The types work with both encoding/json and its successor, and the package
// needs no server: with a receipt and a key set it verifies offline.
package protocol
