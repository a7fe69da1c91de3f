package cli

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/surety-dev/surety/internal/evidence"
	"github.com/surety-dev/surety/internal/pacts"
	"github.com/surety-dev/surety/internal/render"
	"github.com/surety-dev/surety/internal/server"
	"github.com/surety-dev/surety/protocol"
)

// MaxBundleBytes bounds a bundle that is verified.
const MaxBundleBytes = 64 << 20

type verifyCmd struct {
	Bundle        string   `arg:"" help:"A bundle, - for standard input, or a .zip from \"surety export\"." predictor:"file"`
	JWKS          string   `help:"The service's public keys, from a source that you trust." name:"jwks" placeholder:"FILE" predictor:"file" required:""`
	Evidence      []string `help:"A record that the receipt names. With all of them, the pacts are run again." placeholder:"FILE" predictor:"file" sep:"none"`
	server.Prices `embed:""`
	output        `embed:""`
}

func (verifyCmd) Help() string {
	return "Exits 0 when it verifies, 1 when it does not, and 2 when a file cannot be opened."
}

// verification is the answer of verify.
type verification struct {
	Verified    bool     `json:"verified"`
	ReceiptID   string   `json:"receipt_id,omitzero"`
	FailedCheck string   `json:"failed_check,omitzero"`
	Proved      []string `json:"proved"`
	NotProved   []string `json:"not_proved"`
}

func readKeys(e *env, path string) (keys protocol.JWKS, err error) {
	if path == "" {
		return keys, nil
	}
	text, err := readText(e, path)
	if err == nil && (json.Unmarshal([]byte(text), &keys) != nil || len(keys.Keys) == 0) {
		err = badInput(fmt.Errorf("%s is not a key set, such as /.well-known/jwks.json gives", path))
	}
	return keys, err
}

func verifyStream(in io.Reader, keys protocol.JWKS) (protocol.Verified, error) {
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(in, unicode.BOMOverride(transform.Nop)), MaxBundleBytes+1))
	if len(data) > MaxBundleBytes {
		err = fmt.Errorf("it is over %d MiB", MaxBundleBytes>>20)
	}
	if err != nil {
		return protocol.Verified{}, &protocol.CheckError{Check: "reading the bundle", Err: err}
	}
	return protocol.VerifyBundle(data, keys)
}

func (c *verifyCmd) Run(e *env) error {
	keys, err := readKeys(e, c.JWKS)
	if err != nil {
		return err
	}
	in, err := open(e, c.Bundle)
	if err != nil {
		return err
	}
	defer in.Close()
	var result verification
	if strings.EqualFold(path.Ext(c.Bundle), ".zip") {
		result, err = c.archive(keys)
	} else {
		result, err = c.one(e, in, keys)
	}
	if failed := (*protocol.CheckError)(nil); errors.As(err, &failed) {
		if c.JSON {
			_ = show(e, c.output, func(io.Writer, verification) {})(verification{FailedCheck: failed.Check}, nil) // The failure is what matters.
		}
		return fmt.Errorf("NOT VERIFIED. This check failed: %w", err)
	}
	return show(e, c.output, func(w io.Writer, v verification) {
		render.Bullets(w, "Verified. This is proved:", v.Proved)
		render.Bullets(w, "\nThis is not proved:", v.NotProved)
	})(result, err)
}

func (c *verifyCmd) one(e *env, in io.Reader, keys protocol.JWKS) (verification, error) {
	v, err := verifyStream(in, keys)
	if err != nil {
		return verification{}, err
	}
	result := verification{Verified: true, ReceiptID: v.Receipt.ID}
	if result.Proved, result.NotProved = render.Proved(v); len(c.Evidence) > 0 {
		result.Proved = append(result.Proved, "The files are the records that the receipt names, and running the pacts on them gives the same verdicts.")
		return result, c.judgeAgain(e, &v.Receipt)
	}
	if len(v.Receipt.Evidence) > 0 {
		result.NotProved = slices.Insert(result.NotProved, 0, "That the verdicts follow from the evidence. Give the records with --evidence to check it.")
	}
	return result, nil
}

func (c *verifyCmd) archive(keys protocol.JWKS) (verification, error) {
	if len(c.Evidence) > 0 {
		return verification{}, badInput(errors.New("--evidence goes with one bundle, not an archive"))
	}
	archive, err := zip.OpenReader(c.Bundle)
	if err != nil {
		return verification{}, &protocol.CheckError{Check: "reading the archive", Err: err}
	}
	defer archive.Close()
	bundles, violations := 0, 0
	for _, file := range archive.File {
		if path.Ext(file.Name) != ".json" {
			continue
		}
		var v protocol.Verified
		in, err := file.Open()
		if err == nil {
			v, err = verifyStream(in, keys)
			_ = in.Close() // It was only read.
		}
		if err != nil {
			return verification{}, &protocol.CheckError{Check: file.Name, Err: err}
		}
		if bundles++; v.Receipt.PactViolation {
			violations++
		}
	}
	if bundles == 0 {
		return verification{}, &protocol.CheckError{Check: "reading the archive", Err: errors.New("it holds no bundle")}
	}
	return verification{
		Verified: true, Proved: []string{fmt.Sprintf("All %d bundles verify, and %d of them show a violation.", bundles, violations)},
		NotProved: []string{"That the archive holds every receipt of its period.", "That the CSV, which is not signed, agrees with the bundles."},
	}, nil
}

// judgeAgain checks the files against the receipt's digests, and runs its pacts on them.
func (c *verifyCmd) judgeAgain(e *env, r *protocol.Receipt) error {
	given, err := c.records(e, r)
	if err != nil {
		return err
	}
	records := map[string][]*evidence.Record{}
	for _, named := range r.Evidence {
		if given[named.Digest] == nil {
			return &protocol.CheckError{Check: "running the pacts again", Err: fmt.Errorf("the record %s, from %s, was not given", named.Digest, named.SubmittedBy)}
		}
		records[named.SubmittedBy] = append(records[named.SubmittedBy], given[named.Digest])
	}
	prices, err := c.Table()
	if err != nil {
		return badInput(err)
	}
	summary := func(verdicts []protocol.Verdict) (list []string) {
		for _, v := range verdicts {
			list = append(list, strings.TrimSpace(v.Pact+" "+string(v.Outcome)+" "+v.Observed))
		}
		return list
	}
	signed, again := summary(r.Verdicts), summary(pacts.Verify(pacts.InputOf(r, records, prices)).Verdicts)
	if slices.Equal(signed, again) {
		return nil
	}
	err = fmt.Errorf("the receipt says %q, and the evidence gives %q", signed, again)
	if own := (protocol.Verifier{Version: pacts.Version, Prices: prices.ID()}); r.Verifier != nil && *r.Verifier != own {
		err = fmt.Errorf("%w; it was judged by rules %s and prices %s, and these are %s and %s (see --prices)", err, r.Verifier.Version, r.Verifier.Prices, own.Version, own.Prices)
	}
	return &protocol.CheckError{Check: "running the pacts again", Err: err}
}

func (c *verifyCmd) records(e *env, r *protocol.Receipt) (map[string]*evidence.Record, error) {
	files, err := findFiles(c.Evidence)
	given := map[string]*evidence.Record{}
	for i := 0; i < len(files) && err == nil; i++ {
		var record *evidence.Record
		if record, err = readRecord(e, files[i].path); err != nil {
			return nil, err
		}
		if record != nil && slices.ContainsFunc(r.Evidence, func(named protocol.Evidence) bool { return named.Digest == record.Digest }) {
			given[record.Digest] = record
		} else if !files[i].optional {
			err = &protocol.CheckError{Check: "the evidence's digest", Err: fmt.Errorf("%s is not, byte for byte, a record that the receipt names", files[i].path)}
		}
	}
	return given, err
}

// readRecord returns nil for a file that is no record. One that came inside an issue was read as native, whatever it looks like.
func readRecord(e *env, path string) (*evidence.Record, error) {
	in, err := open(e, path)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	start, err := io.ReadAll(io.LimitReader(in, protocol.MaxJSONBytes))
	if err != nil {
		return nil, badInput(err)
	}
	record, err := evidence.Read(io.MultiReader(bytes.NewReader(start), in))
	if err != nil {
		record, _ = evidence.ReadNative(start) // With a fault it is nil.
	}
	return record, nil
}
