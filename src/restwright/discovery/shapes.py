from restwright.spec.shapes import HOLE as HOLE
