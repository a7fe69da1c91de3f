package protocol

import (
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"golang.org/x/mod/sumdb/tlog"
)

// BundleVersion is the version of the form of a bundle.
const BundleVersion = 1

// Bundle is everything needed to verify a receipt offline, but for the keys. It is signed as a receipt is.
type Bundle struct {
	Kind    string  `json:"kind"`
	Version int     `json:"version"`
	Draft   RawJSON `json:"draft"`
	// Acceptance is absent until the buyer accepts, and Receipt until the draft closes.
	Acceptance RawJSON `json:"acceptance,omitzero"`
	Receipt    RawJSON `json:"receipt,omitzero"`
	// Disputes hold their signed rulings.
	Disputes []RawJSON `json:"disputes"`
	// Statements are what else was signed about the receipt, such as slashes, reversals and settlements.
	Statements []RawJSON `json:"statements"`
	Proofs     []Proof   `json:"proofs"`
	// Checkpoint is the signed note, verbatim.
	Checkpoint string `json:"checkpoint"`
	Signature  string `json:"signature,omitzero"`
}

// Proof shows that a leaf is in the tree of a checkpoint, as in RFC 6962.
type Proof struct {
	Kind   string `json:"kind"`
	Digest string `json:"digest"`
	Index  int64  `json:"index"`
	// Hashes are in base64, from the leaf up.
	Hashes []string `json:"hashes"`
}

// Check returns nil if the proof leads from its leaf to the tree's root.
func (p Proof) Check(tree tlog.Tree) (err error) {
	path := make(tlog.RecordProof, len(p.Hashes))
	for i := 0; i < len(path) && err == nil; i++ {
		path[i], err = tlog.ParseHash(p.Hashes[i])
	}
	if err != nil || tlog.CheckRecord(path, tree.N, tree.Hash, p.Index, tlog.RecordHash(Leaf(p.Kind, p.Digest))) != nil {
		return fmt.Errorf("the proof does not lead from leaf %d to the checkpoint's root", p.Index)
	}
	return nil
}

// Signed is one signed document of a bundle, and the kind of its leaf.
type Signed struct {
	Kind     string
	Document RawJSON
}

// Documents returns what the bundle must prove, the draft first.
func (b Bundle) Documents() ([]Signed, error) {
	list := []Signed{{"draft", b.Draft}}
	for _, s := range []Signed{{"acceptance", b.Acceptance}, {"receipt", b.Receipt}} {
		if len(s.Document) > 0 {
			list = append(list, s)
		}
	}
	others := slices.Clone(b.Statements)
	for _, dispute := range b.Disputes {
		var d struct {
			Rulings []RawJSON `json:"rulings"`
		}
		if err := json.Unmarshal(dispute, &d); err != nil {
			return nil, err
		}
		others = append(others, d.Rulings...)
	}
	for _, document := range others {
		var s struct {
			Kind string `json:"kind"`
		}
		if err := json.Unmarshal(document, &s); err != nil {
			return nil, err
		}
		list = append(list, Signed{s.Kind, document})
	}
	return list, nil
}

// DigestOf returns the digest of a signed document's signed form.
func DigestOf(document []byte) (string, error) {
	form, err := SignedForm(document)
	return Digest(form), err
}

// OriginPrefix returns how the origin of each of a service's logs starts.
func OriginPrefix(service string) string { return "surety/" + service + "/" }
