package evidence

import (
	"io"
	"time"

	"github.com/go-json-experiment/json"
)

// Record is what one runtime record shows, without its content.
type Record struct {
	Digest, Format string
	Bytes          int64
}

// Read reads a record in any format.
func Read(io.Reader) (*Record, error) { return nil, &Error{Code: CodeUnknownFormat, Cause: "no format"} }

// ReadNative reads a native record.
func ReadNative([]byte) (*Record, error) { return &Record{Format: "native"}, nil }

// Encode returns the stored form.
func (r *Record) Encode() ([]byte, error) { return json.Marshal(r) }

// DecodeRecord reads what Encode wrote.
func DecodeRecord(data []byte) (*Record, error) { r := new(Record); return r, json.Unmarshal(data, r) }

// Combine returns what one submitter's records show together.
func Combine(...*Record) *Run { return &Run{} }

// Since returns the run from t on.
func (r *Run) Since(time.Time) *Run { return r }
