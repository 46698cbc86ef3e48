package rules_test

import (
	"testing"
	"time"

	mt "github.com/wfmend/wfmend/internal/mend/mendtest"
	"github.com/wfmend/wfmend/test/recordings"
)

// In both recordings, the first run had the parameter "code" at 1, and the retry has it at 0.
var oldCode = merge(`{"spec":{"arguments":{"parameters":[{"name":"code","value":"1"}]}}}`)

func TestEndBlamesNoFailureThatNewParametersMayHaveCalledOff(t *testing.T) {
	const recording = "v4.1.2/retry-hangs-exhausted"
	when := func(condition string) edit {
		return replace(`"name":"suite","template":"suite"`, `"name":"suite","template":"suite","when":"`+condition+`"`)
	}
	cases := table{}
	cases.add("a fixed condition", "Failed", witnessed(recording), when("0 == 0"))
	cases.add("a parameter", "", witnessed(recording), when("{{workflow.parameters.code}} == 0"))
	cases.add("a parameter that has not changed", "Failed", witnessed(recording), when("{{workflow.parameters.code}} == 1"), oldCode)
	cases.add("an input", "", witnessed(recording), when("{{inputs.parameters.code}} == 0"))
	cases.add("no parameters", "Failed", witnessed(recording), when("{{inputs.parameters.code}} == 0"), merge(`{"spec":{"arguments":null}}`))
	cases.add("the deleted step", "", witnessed(recording), replace(`"name":"unit"`, `"name":"unit","when":"{{workflow.parameters.code}} == 0"`))
	cases.run(t, recording, "")
}

func TestParametersThatChooseStepsMustBeSeenUnchangedForRestore(t *testing.T) {
	const recording = "v4.1.2/retry-hangs-withparam"
	choose := replace(`"name":"gate","template":"gate"`, `"name":"gate","template":"gate","when":"{{workflow.parameters.code}} < 9"`)
	// The user edited the spec of the completed Workflow, which was seen both before and after that.
	seen := func(c *mt.Case) {
		edited := recordings.Load(recording).EarlierRuns()[0].Object
		asEnded := mt.New(mt.Decode(mt.JSON(edited)))
		oldCode(asEnded)
		c.Witness(asEnded.Workflow)
		c.Witness(edited)
		forgetTemplates(c)
		c.Memory.Earlier[1].NextStartedAt = timeOf(c, "", "startedAt")
	}
	withoutChecksum := func(c *mt.Case) { c.Memory.Earlier[0].Parameters, c.Memory.Earlier[1].Parameters = "", "" }
	cases := table{}
	cases.add("they choose nothing", "Succeeded", seen)
	cases.add("changed", "unproven", seen, choose)
	cases.add("unchanged", "Succeeded", seen, choose, oldCode)
	cases.add("the first run was not seen", "unproven", choose, oldCode)
	cases.add("a run may have gone unseen", "unproven", seen, choose, oldCode, func(c *mt.Case) { c.Memory.Earlier[1].NextStartedAt = time.Time{} })
	cases.add("an earlier release saw it", "unproven", seen, choose, oldCode, withoutChecksum)
	cases.run(t, recording, ".inner")
}

func TestAnErrorOfArgosOwnStandsOnlyIfTheParametersAreUnchanged(t *testing.T) {
	const recording = "v4.1.2/retry-hangs-p-arg-error"
	cases := table{}
	cases.add("changed", "unproven")
	cases.add("unchanged", "Succeeded", func(c *mt.Case) {
		c.Merge(`{"metadata":{"annotations":{"wfmend.io/repairs":null}},"spec":{"arguments":{"parameters":[{"name":"count","value":"many"}]}}}`)
		witnessed(recording)(c)
		c.Memory.Earlier[0].NextStartedAt = timeOf(c, "", "startedAt")
	})
	cases.run(t, recording, ".mid.inner")
}

func TestNoMoveIsMadeOnceTheTemplatesHaveBeenEdited(t *testing.T) {
	const recording = "v4.1.2/retry-hangs-withparam"
	seen := func(c *mt.Case) { c.Witness(recordings.Load(recording).EarlierRuns()[0].Object) }
	cases := table{}
	cases.add("as they were", "Succeeded", seen)
	cases.add("edited", "unproven", seen, replace(`"name":"gate","template":"gate"`, `"name":"gate","template":"gate","when":"1 == 1"`))
	cases.run(t, recording, ".inner")
}
