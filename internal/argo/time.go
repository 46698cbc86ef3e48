package argo

import "time"

// Latest returns the later of two times.
func Latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// Earliest returns the earlier of two times, and ignores one that is zero.
func Earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

// FormatTime is how evidence gives a time.
func FormatTime(t time.Time) string { return t.UTC().Format(time.RFC3339) }
