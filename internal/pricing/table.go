// Package pricing gives the list price of a model call.
package pricing

import (
	"time"

	"github.com/surety-dev/surety/protocol"
)

// Call is the usage of one model call.
type Call struct {
	Model, Provider                                              string
	At                                                           time.Time
	Input, CacheRead, CacheWrite, CacheWrite1h, Output, Searches int64
	Aggregate                                                    bool
}

// Cost is a list price, or its bounds.
type Cost struct{ Low, High protocol.Money }

// Table holds list prices.
type Table struct{}

// Embedded returns the built-in table, which is empty so far.
func Embedded() *Table { return &Table{} }

// ID names the table.
func (t *Table) ID() string { return "empty" }

// Cost returns the list price of a call, or false if the table has none.
func (t *Table) Cost(Call) (Cost, bool) { return Cost{}, false }
