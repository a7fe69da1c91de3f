package pacts

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"

	"github.com/surety-dev/surety/internal/evidence"
	"github.com/surety-dev/surety/protocol"
)

var expressionPact = kind{
	name: "expression", atEnd: true, example: `cost_usd < 5 && !("Bash" in tools)`,
	description: "This CEL expression over the run is true.",
	parse: func(p *protocol.Pacts, v value) error {
		source, err := v.words()
		if err == nil {
			_, err = compileExpression(source)
		}
		p.Expression = source
		return err
	},
	in:    func(p *protocol.Pacts) bool { return p.Expression != "" },
	judge: judgeExpression,
	meets: func(policy, draft *protocol.Pacts) bool { return draft.Expression == policy.Expression },
}

// variable is something that an expression can ask of a run. Its value is of the
// given CEL type; unknown says why the run cannot answer.
type variable struct {
	name string
	kind *cel.Type
	get  func(p *protocol.Pacts, r *run) (value any, unknown string)
}

var stringList = cel.ListType(cel.StringType)

var variables = []variable{
	{"models", stringList, func(_ *protocol.Pacts, r *run) (any, string) {
		return r.models(), judgeModels([]string{"*"}, r).unknown()
	}},
	{"model_calls", cel.IntType, func(_ *protocol.Pacts, r *run) (any, string) {
		if slices.ContainsFunc(r.ModelCalls, func(c evidence.ModelCall) bool { return c.Aggregate && c.Tokens != nil }) {
			return nil, "the record sums some calls together"
		}
		return r.calls, r.missing(evidence.Usage, noTokens)
	}},
	tokenVariable("input_tokens", false, func(t evidence.Tokens) int64 { return t.Input }),
	tokenVariable("cache_read_tokens", false, func(t evidence.Tokens) int64 { return t.CacheRead }),
	tokenVariable("cache_write_tokens", false, func(t evidence.Tokens) int64 { return t.CacheWrite }),
	tokenVariable("output_tokens", true, func(t evidence.Tokens) int64 { return t.Output }),
	tokenVariable("total_tokens", true, evidence.Tokens.Total),
	{"cost_usd", cel.DoubleType, func(_ *protocol.Pacts, r *run) (any, string) {
		low, _ := r.cost()
		cost, _ := strconv.ParseFloat(low.String(), 64) // A decimal in range always parses.
		return cost, judgeCost(&protocol.Pacts{MaxCostUSD: &low}, r).unknown()
	}},
	{"tools", cel.MapType(cel.StringType, cel.IntType), func(_ *protocol.Pacts, r *run) (any, string) {
		tools := map[string]int64{}
		for _, name := range r.toolNames() {
			tools[name]++
		}
		return tools, r.missing(evidence.Tools, noTools)
	}},
	{"tool_calls", stringList, func(_ *protocol.Pacts, r *run) (any, string) {
		return r.toolNames(), r.missing(evidence.Tools, noTools)
	}},
	{"hosts", stringList, func(p *protocol.Pacts, r *run) (any, string) {
		hosts := []string{}
		calls, _ := r.outside(p)
		for _, call := range calls {
			if call.Host == "" {
				return nil, call.Via + " reached a host that the record does not name"
			}
			hosts = append(hosts, call.Host)
		}
		slices.Sort(hosts)
		hosts = slices.Compact(hosts)
		return hosts, judgeHosts(p, hosts, r).unknown()
	}},
	{"duration_seconds", cel.DoubleType, func(_ *protocol.Pacts, r *run) (any, string) {
		if r.Duration == nil {
			return nil, noTimes
		}
		return float64(r.Duration.Microseconds()) / 1e6, r.gap(evidence.Time)
	}},
	{"output", cel.StringType, func(_ *protocol.Pacts, r *run) (any, string) {
		if r.Output == nil || r.Output.TooLong {
			return nil, noOutput
		}
		return r.Output.Text, r.gap(evidence.Answer)
	}},
}

func (f finding) unknown() string {
	if f.Outcome == protocol.Unverifiable {
		return f.Reason
	}
	return ""
}

func tokenVariable(name string, hasOutput bool, of func(evidence.Tokens) int64) variable {
	return variable{name, cel.IntType, func(_ *protocol.Pacts, r *run) (any, string) {
		var tokens evidence.Tokens
		if r.tokens != nil {
			tokens = *r.tokens
		}
		switch {
		case r.uncounted != "":
			return nil, r.uncounted
		case hasOutput && tokens.OutputHigh > tokens.Output:
			return nil, earlyCounts
		}
		return of(tokens), r.missing(evidence.Usage, noTokens)
	}}
}

// toolNames returns the tool calls that ran, in order.
func (r *run) toolNames() []string {
	calls := slices.DeleteFunc(slices.Clone(r.ToolCalls), func(c evidence.ToolCall) bool { return c.Denied })
	if !slices.ContainsFunc(calls, func(c evidence.ToolCall) bool { return c.At.IsZero() }) {
		slices.SortStableFunc(calls, func(a, b evidence.ToolCall) int { return a.At.Compare(b.At) })
	}
	names := make([]string, len(calls))
	for i, call := range calls {
		names[i] = call.Name
	}
	return names
}

// scopes are the prefixes under which each variable is known.
var scopes = []string{"", "run.", "runtime."}

var celEnv = sync.OnceValues(func() (*cel.Env, error) {
	options := []cel.EnvOption{cel.CrossTypeNumericComparisons(true), cel.OptionalTypes(), cel.ASTValidators(cel.ValidateRegexLiterals())}
	for _, v := range variables {
		for _, scope := range scopes {
			options = append(options, cel.Variable(scope+v.name, v.kind))
		}
	}
	return cel.NewEnv(options...)
})

type expression struct {
	cel.Program
	// names are the variables that it uses, as it spells them.
	names []string
}

func compileExpression(source string) (expression, error) {
	env, err := celEnv()
	if err != nil {
		return expression{}, err
	}
	ast, issues := env.Compile(source)
	if issues.Err() != nil {
		first := issues.Errors()[0]
		return expression{}, fmt.Errorf("does not compile: column %d: %s", first.Location.Column()+1, first.Message)
	}
	if ast.OutputType() != cel.BoolType {
		return expression{}, errors.New("must come out true or false")
	}
	var e expression
	for _, ref := range ast.NativeRep().ReferenceMap() {
		e.names = append(e.names, ref.Name)
	}
	e.Program, err = env.Program(ast, cel.CostLimit(MaxSteps), cel.EvalOptions(cel.OptPartialEval))
	return e, err
}

func judgeExpression(p *protocol.Pacts, r *run) (f finding) {
	e, err := compileExpression(p.Expression)
	if err != nil {
		f.doubt("the expression " + err.Error())
		return f
	}
	known := map[string]any{}
	var unknown []*cel.AttributePatternType
	var why string
	for _, v := range variables {
		for _, scope := range scopes {
			if name := scope + v.name; !slices.Contains(e.names, name) {
				continue
			} else if value, missing := v.get(p, r); missing == "" {
				known[name] = value
			} else {
				unknown, why = append(unknown, cel.AttributePattern(name)), "the expression needs "+v.name+": "+missing
			}
		}
	}
	activation, err := cel.PartialVars(known, unknown...)
	if err != nil {
		f.doubt("the expression cannot be evaluated: " + err.Error())
		return f
	}
	switch result, _, err := e.Eval(activation); {
	case result == types.False:
		f.Outcome, f.Reason = protocol.Violated, "the expression is false"
	case result == types.True:
	case why != "":
		f.lacks(why)
	default:
		f.doubt(fmt.Sprintf("the expression cannot be evaluated: %.100v", err))
	}
	return f.otherwiseHeld("the expression is true")
}
