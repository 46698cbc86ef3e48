package history

import "testing"

func TestInside(t *testing.T) {
	for _, test := range []struct {
		path, group Path
		want        bool
	}{
		{"[0].build", Root, true},
		{".build(0)", ".build", true},
		{".build(1:b)[0].test", ".build", true},
		{".build.test.onExit", ".build", true},
		{".build", ".build", false},
		{".build2", ".build", false},
		{".build.onExit", ".build", false},
		{".build.hooks.notify", ".build", false},
		{ExitHandler, Root, false},
	} {
		if got := test.path.Inside(test.group); got != test.want {
			t.Errorf("%+v: got %t", test, got)
		}
	}
}

func TestPartsOfAPath(t *testing.T) {
	for _, test := range []struct {
		path, step Path
		item       int
		inHook     bool
	}{
		{"(1)[0].build(12)", "[0].build", 0, false},
		{".outer(0:a)(1).inner(2:c)", ".outer(0:a).inner(2:c)", 2, false},
		{".build.hooks.notify(0)", ".build.hooks.notify", 0, true},
		{".onExit[0].report", ".onExit[0].report", 0, true},
	} {
		if test.path.Step() != test.step || test.path.Item() != test.item || test.path.InHook() != test.inHook {
			t.Errorf("%+v: got %s, %d and %t", test, test.path.Step(), test.path.Item(), test.path.InHook())
		}
	}
}
