package protocol

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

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

// Verified is what a bundle proves.
type Verified struct {
	// Receipt is the draft, until it closes.
	Receipt    Receipt
	Checkpoint Checkpoint
	// Leaves are in the log's order.
	Leaves []VerifiedLeaf
}

// VerifiedLeaf is a signed document and its place in the log.
type VerifiedLeaf struct {
	Signed
	Index int64
}

// CheckError names the check that a bundle failed.
type CheckError struct {
	Check string
	Err   error
}

func (e *CheckError) Error() string { return e.Check + ": " + e.Err.Error() }

func (e *CheckError) Unwrap() error { return e.Err }

// VerifyBundle checks a bundle against keys that the caller trusts. Its error is a *CheckError.
func VerifyBundle(data []byte, keys JWKS) (v Verified, err error) {
	var b Bundle
	var documents []Signed
	if err = json.Unmarshal(data, &b); err == nil {
		documents, err = b.Documents()
	}
	switch {
	case err != nil:
		return v, &CheckError{"reading the bundle", fmt.Errorf("it is damaged or cut off: %w", err)}
	case b.Kind != "bundle" || len(b.Draft) == 0:
		return v, &CheckError{"reading the bundle", errors.New("this is not a bundle; fetch one with \"surety bundle ID\"")}
	case b.Version != BundleVersion:
		return v, &CheckError{"reading the bundle", fmt.Errorf("its version is %d, and this release reads %d", b.Version, BundleVersion)}
	}
	for _, s := range documents {
		if err := Verify(s.Document, keys); err != nil {
			return v, &CheckError{"the " + s.Kind + "'s signature", err}
		}
	}
	if v.Checkpoint, err = OpenCheckpoint(b.Checkpoint, keys); err != nil {
		return v, &CheckError{"the checkpoint", err}
	}
	for _, s := range documents {
		index, err := b.place(s, v.Checkpoint.Tree)
		if err != nil {
			return v, &CheckError{"the " + s.Kind + "'s inclusion in the log", err}
		}
		v.Leaves = append(v.Leaves, VerifiedLeaf{s, index})
	}
	slices.SortFunc(v.Leaves, func(a, b VerifiedLeaf) int { return cmp.Compare(a.Index, b.Index) })
	if v.Receipt, err = b.chain(v); err != nil {
		return v, &CheckError{"the chain from draft to receipt", err}
	}
	if err := v.Receipt.CheckAgentSignatures(); err != nil {
		return v, &CheckError{"the agent's own signature", err}
	}
	// This comes last, so that damage to a part is named by that part's check.
	if err := Verify(data, keys); err != nil {
		return v, &CheckError{"the bundle's own signature, which shows that nothing was added or taken out", err}
	}
	return v, nil
}

// DigestOf returns the digest of a signed document's signed form.
func DigestOf(document []byte) (string, error) {
	form, err := SignedForm(document)
	return Digest(form), err
}

func (b Bundle) place(s Signed, tree tlog.Tree) (int64, error) {
	digest, err := DigestOf(s.Document)
	at := slices.IndexFunc(b.Proofs, func(p Proof) bool { return p.Kind == s.Kind && p.Digest == digest })
	if err != nil || at < 0 {
		return 0, errors.New("the bundle has no proof for it")
	}
	return b.Proofs[at].Index, b.Proofs[at].Check(tree)
}

// chain checks that the documents are about one receipt, and came in a possible order.
func (b Bundle) chain(v Verified) (r Receipt, err error) {
	if err := json.Unmarshal(b.Draft, &r); err != nil {
		return r, err
	}
	if r.Status != StatusDraft || v.Leaves[0].Kind != "draft" {
		return r, errors.New("the draft is not the first of these in the log")
	}
	if !strings.HasPrefix(v.Checkpoint.Origin, OriginPrefix(r.Service)) {
		return r, fmt.Errorf("the checkpoint is of the log %s, and the draft of the service %s", v.Checkpoint.Origin, r.Service)
	}
	draftDigest, _ := DigestOf(b.Draft) // Its signature has been checked.
	for i, leaf := range v.Leaves[1:] {
		var about struct {
			Subject     string `json:"subject"`
			DraftDigest string `json:"draft_digest"`
		}
		if json.Unmarshal(leaf.Document, &about) != nil || (about.Subject != r.ID && about.DraftDigest != draftDigest) {
			return r, fmt.Errorf("the %s is about another draft", leaf.Kind)
		}
		if leaf.Kind == "acceptance" && i > 0 {
			return r, errors.New("the acceptance comes after the receipt in the log")
		}
	}
	if len(b.Receipt) == 0 {
		return r, nil
	}
	draft := r
	if r = (Receipt{}); json.Unmarshal(b.Receipt, &r) != nil || !r.Follows(&draft) {
		return r, errors.New("the receipt's terms are not those of its draft")
	}
	if (r.AcceptedAt != nil) != (len(b.Acceptance) > 0) {
		return r, errors.New("the receipt and the bundle disagree on whether the buyer accepted")
	}
	return r, nil
}

// OriginPrefix returns how the origin of each of a service's logs starts.
func OriginPrefix(service string) string { return "surety/" + service + "/" }

// Follows reports whether a closed receipt has the parties, the terms and the dates of a draft.
func (r *Receipt) Follows(draft *Receipt) bool {
	terms := func(r *Receipt) []byte {
		data, _ := json.Marshal(Receipt{ // It was decoded from JSON.
			ID: r.ID, Service: r.Service, Agent: r.Agent, Buyer: r.Buyer, Task: r.Task, Pacts: r.Pacts, PriceUSD: r.PriceUSD, BondUSD: r.BondUSD,
			Witnesses: r.Witnesses, Metadata: r.Metadata, DraftedAt: r.DraftedAt, ExpiresAt: r.ExpiresAt,
		}, json.Deterministic(true))
		return data
	}
	return bytes.Equal(terms(r), terms(draft))
}

// CheckAgentSignatures checks the agent's own statements, if the receipt has any.
func (r *Receipt) CheckAgentSignatures() error {
	own := r.AgentSignatures
	if own == nil {
		return nil
	}
	for action, signed := range map[Action][2]string{ActionDraft: {own.Draft, own.DID}, ActionBid: {own.Bid, own.DID}, ActionIssue: {own.Issue, cmp.Or(own.IssueDID, own.DID)}} {
		if signed[0] == "" {
			continue
		}
		s, err := OpenStatement(signed[0], signed[1])
		if err != nil {
			return err
		}
		about := s.ReceiptID == r.ID && s.DraftDigest == r.DraftDigest
		if action == ActionDraft {
			about = s.Draft != nil && s.Draft.Task == r.Task
		} else if action == ActionBid {
			about = s.JobID != "" && bytes.Contains(r.Metadata, []byte(`"`+s.JobID+`"`))
		}
		if s.Action != action || !strings.EqualFold(s.Agent, r.Agent) || s.Service != r.Service || !about {
			return fmt.Errorf("the agent's %s statement is about something else", action)
		}
	}
	return nil
}
