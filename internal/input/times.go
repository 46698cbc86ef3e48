package input

import (
	"regexp"
	"strings"
)

// looseTime is a field's value as PyYAML, Ruby or strftime write a time back. It must have a zone.
const looseTime = `":\s*"\d{4}-\d\d-\d\d(?: ([\d:.]+) ?(Z|[+-]\d\d:?\d\d)|T([\d:.]+)([+-]\d{4}))"`

// One pattern for each ending of a time's key, since a literal prefix keeps the search fast.
var looseTimes = []*regexp.Regexp{
	regexp.MustCompile("At" + looseTime), regexp.MustCompile("Time" + looseTime), regexp.MustCompile("Timestamp" + looseTime),
}

// strictTimes rewrites an object's loose times as RFC 3339.
func strictTimes(raw []byte) []byte {
	for _, pattern := range looseTimes {
		if !pattern.Match(raw) {
			continue
		}
		raw = pattern.ReplaceAllFunc(raw, func(field []byte) []byte {
			parts := pattern.FindStringSubmatch(string(field))
			clock, zone := parts[1]+parts[3], parts[2]+parts[4]
			if len(zone) == len("+0000") {
				zone = zone[:3] + ":" + zone[3:]
			}
			upToDate := parts[0][:strings.LastIndex(parts[0], clock)-1]
			return []byte(upToDate + "T" + clock + zone + `"`)
		})
	}
	return raw
}
