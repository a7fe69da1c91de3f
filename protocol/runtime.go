package protocol

// Runtime sums up a run. What the evidence does not show is nil, never 0.
type Runtime struct {
	Models     *[]string `json:"models"`
	ModelCalls *int64    `json:"model_calls"`
	// InputTokens is uncached input only. The four token counts never overlap.
	InputTokens      *int64 `json:"input_tokens"`
	CacheReadTokens  *int64 `json:"cache_read_tokens"`
	CacheWriteTokens *int64 `json:"cache_write_tokens"`
	// OutputTokens includes reasoning.
	OutputTokens *int64 `json:"output_tokens"`
	// CostUSD is the higher of the reported cost and the list price.
	CostUSD         *Money            `json:"cost_usd"`
	ReportedCostUSD *Money            `json:"reported_cost_usd"`
	ListCostUSD     *Money            `json:"list_cost_usd"`
	Tools           *map[string]int64 `json:"tools"`
	Hosts           *[]string         `json:"hosts"`
	DurationSeconds *float64          `json:"duration_seconds"`
	// ByModel breaks tokens and cost down by model.
	ByModel []ModelUsage `json:"by_model,omitzero"`
	// Incomplete says what the evidence visibly lacks, and how to supply it.
	Incomplete []string `json:"incomplete,omitzero"`
}

// ModelUsage is one model's share of a run.
type ModelUsage struct {
	Model            string `json:"model"`
	Calls            *int64 `json:"calls"`
	InputTokens      *int64 `json:"input_tokens"`
	CacheReadTokens  *int64 `json:"cache_read_tokens"`
	CacheWriteTokens *int64 `json:"cache_write_tokens"`
	OutputTokens     *int64 `json:"output_tokens"`
	CostUSD          *Money `json:"cost_usd"`
}
