package controllers

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/types"
)

func TestTheThrottleKeepsItsRateAndPutsFreshCompletionsFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		throttle, start := newThrottle(2), time.Now()
		take := func(name string, backlog bool) bool { return throttle.take(types.NamespacedName{Name: name}, backlog) }
		if !take("first", true) || take("old", true) || take("updated", true) || take("last", true) ||
			take("old", true) || take("fresh", false) || take("updated", false) {
			t.Fatal("only the first should get a token at once")
		}
		var released []string
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		throttle.run(ctx, func(key types.NamespacedName, backlog bool) {
			released = append(released, fmt.Sprint(key.Name, " ", time.Since(start), " ", take(key.Name, backlog)))
		})
		want := []string{"fresh 500ms true", "updated 1s true", "old 1.5s true", "last 2s true"}
		if diff := cmp.Diff(want, released); diff != "" {
			t.Error(diff)
		}
	})
}
