package argo

import (
	"cmp"
	"slices"
	"time"
)

// RetryStrategy says when Argo makes another attempt.
type RetryStrategy struct {
	Limit      scalar   `json:"limit"`
	Policy     string   `json:"retryPolicy"`
	Expression string   `json:"expression"`
	Backoff    *backoff `json:"backoff"`
}

type backoff struct {
	Duration    scalar `json:"duration"`
	Factor      scalar `json:"factor"`
	Cap         scalar `json:"cap"`
	MaxDuration scalar `json:"maxDuration"`
}

func (s *RetryStrategy) limitsTime() bool {
	return s.Backoff != nil && s.Backoff.MaxDuration != ""
}

// isReadable is false for a value that Argo's validation accepts and its controller cannot parse, and for a variable.
func (b *backoff) isReadable() bool {
	return b == nil || b.Duration != "" && isDuration(b.Duration) && isDuration(b.Cap) && isDuration(b.MaxDuration) && isInteger(b.Factor)
}

// isInteger also holds for a field that is not set.
func isInteger(value scalar) bool {
	_, parsed := value.int()
	return parsed || value == ""
}

// isDuration also holds for a number of seconds, and for a field that is not set.
func isDuration(value scalar) bool {
	_, err := time.ParseDuration(string(value))
	return err == nil || isInteger(value)
}

// BackoffMayErr reports a Retry node that Argo may make an Error after any failed attempt, even the last.
func (d *Definition) BackoffMayErr(retry *Node) bool {
	strategy := d.retryStrategy(retry)
	return retry.Type == TypeRetry && strategy != nil && !strategy.Backoff.isReadable()
}

// strategyMayErr reports a Retry node that becomes an Error if Argo cannot evaluate its retryStrategy.
func (d *Definition) strategyMayErr(retry *Node) bool {
	strategy := d.retryStrategy(retry)
	if retry.Type != TypeRetry || strategy == nil {
		return false
	}
	knowsPolicy := slices.Contains([]string{"", "Always", "OnFailure", "OnError", "OnTransientError"}, strategy.Policy)
	return !knowsPolicy || strategy.Expression != "" || !isInteger(strategy.Limit) || !strategy.Backoff.isReadable()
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
	return retry.Type == TypeRetry && strategy != nil && strategy.limitsTime()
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
	if strategy == nil || !isInteger(strategy.Limit) {
		return false
	}
	return strategy.Expression == "" && strategy.Policy != "OnTransientError" && !strategy.limitsTime()
}

// inherit merges templateDefaults in, field by field as Argo does.
func (s *RetryStrategy) inherit(defaults *RetryStrategy) *RetryStrategy {
	if s == nil || defaults == nil {
		return cmp.Or(s, defaults)
	}
	return &RetryStrategy{
		cmp.Or(s.Limit, defaults.Limit), cmp.Or(s.Policy, defaults.Policy), cmp.Or(s.Expression, defaults.Expression), s.Backoff.inherit(defaults.Backoff),
	}
}

func (b *backoff) inherit(defaults *backoff) *backoff {
	if b == nil || defaults == nil {
		return cmp.Or(b, defaults)
	}
	return &backoff{
		cmp.Or(b.Duration, defaults.Duration), cmp.Or(b.Factor, defaults.Factor), cmp.Or(b.Cap, defaults.Cap), cmp.Or(b.MaxDuration, defaults.MaxDuration),
	}
}
