"""The licence ids that the Hub accepts in a card. It refuses any other, unless called "other"."""

import re

# From the type `License` in the Hub's JavaScript client, @huggingface/hub 2.17.
_HUB_IDS = """
    afl-3.0 agpl-3.0 apache-2.0 apple-amlr apple-ascl artistic-2.0 bigcode-openrail-m
    bigscience-bloom-rail-1.0 bigscience-openrail-m bsd bsd-2-clause bsd-3-clause bsd-3-clause-clear
    bsl-1.0 c-uda cc cc-by-2.0 cc-by-2.5 cc-by-3.0 cc-by-4.0 cc-by-nc-2.0 cc-by-nc-3.0 cc-by-nc-4.0
    cc-by-nc-nd-3.0 cc-by-nc-nd-4.0 cc-by-nc-sa-2.0 cc-by-nc-sa-3.0 cc-by-nc-sa-4.0 cc-by-nd-4.0
    cc-by-sa-3.0 cc-by-sa-4.0 cc0-1.0 cdla-permissive-1.0 cdla-permissive-2.0 cdla-sharing-1.0
    creativeml-openrail-m deepfloyd-if-license ecl-2.0 epl-1.0 epl-2.0 etalab-2.0 eupl-1.1 gemma
    gfdl gpl gpl-2.0 gpl-3.0 isc lgpl lgpl-2.1 lgpl-3.0 lgpl-lr llama2 llama3 llama3.1 llama3.2
    llama3.3 lppl-1.3c mit mpl-2.0 ms-pl ncsa odbl odc-by ofl-1.1 openrail openrail++ osl-3.0 other
    pddl postgresql unknown unlicense wtfpl zlib
""".split()


def license_fields(name: str) -> dict[str, str]:
    """Return the card's fields for a licence's id or name, such as "CC BY 4.0"."""
    with_plus, slug = ("-".join(re.findall(f"[a-z0-9.{s}]+", name.lower())) for s in ("+", ""))
    if listed := next((each for each in (with_plus, slug) if each in _HUB_IDS), None):
        return {"license": listed}
    return {"license": "other"} | ({"license_name": slug} if slug else {})
