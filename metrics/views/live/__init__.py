"""The live panel: markup with a ready value for every slider stop, which a script looks up."""
