package argo

import (
	"strconv"
	"strings"
)

// Progress is Argo's "N/M".
type Progress struct{ Done, Total int64 }

// ParseProgress returns the zero Progress for text that Argo would not count.
func ParseProgress(text string) (Progress, bool) {
	before, after, _ := strings.Cut(text, "/")
	done, doneErr := strconv.ParseInt(before, 10, 64)
	total, totalErr := strconv.ParseInt(after, 10, 64)
	if p := (Progress{done, total}); doneErr == nil && totalErr == nil && p.Valid() {
		return p, true
	}
	return Progress{}, false
}

// Valid reports whether Argo counts this progress.
func (p Progress) Valid() bool { return p.Total > 0 && p.Done >= 0 && p.Done <= p.Total }

// Add sums two progresses.
func (p Progress) Add(other Progress) Progress {
	return Progress{p.Done + other.Done, p.Total + other.Total}
}

func (p Progress) String() string {
	return strconv.FormatInt(p.Done, 10) + "/" + strconv.FormatInt(p.Total, 10)
}
