package argo

import (
	"cmp"
	"slices"
)

// RetryStrategy says when Argo makes another attempt.
type RetryStrategy struct {
	Limit      scalar `json:"limit"`
	Policy     string `json:"retryPolicy"`
	Expression string `json:"expression"`
	Backoff    struct {
		MaxDuration present `json:"maxDuration"`
	} `json:"backoff"`
}

// retryStrategy returns the one that applies to the node, or nil. The template's replaces the Workflow's.
func (d *Definition) retryStrategy(node *Node) *RetryStrategy {
	template := d.Template(node)
	if template == nil {
		return nil
	}
	return cmp.Or(template.RetryStrategy, d.workflowRetryStrategy)
}

// PastRetryLimit reports an attempt that its retryStrategy does not allow, and that Argo so made by mistake.
func (d *Definition) PastRetryLimit(attempt *Node) bool {
	strategy := d.retryStrategy(attempt)
	if strategy == nil {
		return false
	}
	limit, known := strategy.Limit.int()
	return known && attempt.Number > limit
}

// MayRetry reports whether Argo may make another attempt after this one has ended in the phase.
func (d *Definition) MayRetry(attempt *Node, phase Phase) bool {
	if strategy := d.retryStrategy(attempt); strategy != nil {
		if limit, known := strategy.Limit.int(); known && attempt.Number >= limit {
			return false
		}
	}
	return slices.Contains(d.RetriedPhases(attempt), phase)
}

// LimitsRetryTime reports a Retry node that makes attempts only for some time after the start of its first.
func (d *Definition) LimitsRetryTime(retry *Node) bool {
	strategy := d.retryStrategy(retry)
	return retry.Type == TypeRetry && strategy != nil && bool(strategy.Backoff.MaxDuration)
}

// RetriedPhases gives the phases after which Argo replaces this attempt with another.
func (d *Definition) RetriedPhases(attempt *Node) []Phase {
	strategy := d.retryStrategy(attempt)
	switch {
	case strategy == nil:
	case strategy.Policy == "OnFailure", strategy.Policy == "" && strategy.Expression == "":
		return []Phase{Failed}
	case strategy.Policy == "OnError":
		return []Phase{Error}
	}
	return []Phase{Failed, Error}
}

// RetriesByPhaseAlone reports that, within a known limit or without one, Argo asks for nothing but one of the RetriedPhases.
func (d *Definition) RetriesByPhaseAlone(attempt *Node) bool {
	strategy := d.retryStrategy(attempt)
	if strategy == nil {
		return false
	}
	if _, known := strategy.Limit.int(); !known && strategy.Limit != "" {
		return false
	}
	return strategy.Expression == "" && strategy.Policy != "OnTransientError" && !bool(strategy.Backoff.MaxDuration)
}

// inherit merges templateDefaults in, field by field as Argo does.
func (s *RetryStrategy) inherit(defaults *RetryStrategy) *RetryStrategy {
	if s == nil || defaults == nil {
		return cmp.Or(s, defaults)
	}
	return &RetryStrategy{
		cmp.Or(s.Limit, defaults.Limit), cmp.Or(s.Policy, defaults.Policy), cmp.Or(s.Expression, defaults.Expression), cmp.Or(s.Backoff, defaults.Backoff),
	}
}
