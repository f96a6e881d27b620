from gingham.cli import app

app(prog_name="gingham")
