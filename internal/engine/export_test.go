package engine

// LinkSources lets the tests hold the model's links against recorded ones.
var LinkSources = (*State).linkSources
